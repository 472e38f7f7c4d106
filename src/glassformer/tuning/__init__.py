"""Searching for NAMformer's settings. Only `advice` imports Optuna."""
