"""The same numbers elsewhere: SQL, ONNX and a workbook."""
