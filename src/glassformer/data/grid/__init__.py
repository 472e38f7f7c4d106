"""Numeric rows, their knots and bins, and validation splits."""
