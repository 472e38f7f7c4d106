"""Raw input tables, whole or in chunks."""
