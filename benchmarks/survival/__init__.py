"""Survival models beside lifelines' and scikit-survival's, and against known effects."""
