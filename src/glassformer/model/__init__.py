"""The fitted model that every method ends in: its terms, and edits to them. No fitting."""
