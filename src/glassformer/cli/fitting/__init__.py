"""What `fit` and `demo` do with a table once it is read."""
