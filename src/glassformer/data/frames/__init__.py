"""Named columns as they came, whole or in chunks."""
