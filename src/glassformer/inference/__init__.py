"""Confidence bands and p-values, from the real targets."""
