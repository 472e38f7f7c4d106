"""A tables-only model as an Excel workbook."""
