"""Exports to SQL, ONNX and a workbook."""
