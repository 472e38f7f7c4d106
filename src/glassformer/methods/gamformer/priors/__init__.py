"""Synthetic tables for pretraining."""
