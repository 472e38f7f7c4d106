"""Files to tables, and predictions to files."""
