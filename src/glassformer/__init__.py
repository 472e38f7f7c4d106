"""Glass-box transformers for tables."""
