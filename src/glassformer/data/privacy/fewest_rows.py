"""How many rows must share a thing before a model, a page or a card may show it."""

SEVERAL_ROWS = 3
"""For a level's name, or a column's exact value."""

ROWS_FOR_ACTUAL = 5
"""For the mean of their target."""
