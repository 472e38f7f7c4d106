"""Inferring each column's type, and reading new rows the same way."""
