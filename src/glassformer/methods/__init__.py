"""The two ways to draft a model's terms. Neither imports the other."""
