"""Bands and tests, from a fit's posterior."""
