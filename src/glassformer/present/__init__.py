"""A fitted model as frames and figures."""
