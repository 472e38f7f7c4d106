"""A model in a few steps a feature: where to cut, what to group, and the refit."""
