"""The model file: its content, and one migration step a version."""
