"""NAMformer: a transformer trained together with one shape head a feature."""
