"""The minimum row counts for anything that a model, a page or a card shows."""

SEVERAL_ROWS = 3
"""For a level's name, or a column's exact value."""

ROWS_FOR_ACTUAL = 5
"""For the mean of their target."""
