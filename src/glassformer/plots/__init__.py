"""A fitted model as Matplotlib figures."""
