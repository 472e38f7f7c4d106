"""Frequency times severity, as one model."""
