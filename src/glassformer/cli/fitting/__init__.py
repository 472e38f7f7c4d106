"""What `fit` and `demo` do between reading a table and saving a model."""
