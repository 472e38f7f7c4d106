"""What a model may hold of its rows."""
