"""Frames and words from a fitted model."""
