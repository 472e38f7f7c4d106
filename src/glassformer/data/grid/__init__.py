"""Rows as numbers, the knots that they are placed on, and splits of them."""
