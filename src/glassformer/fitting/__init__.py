"""The one pipeline, from rows to a fitted model."""
