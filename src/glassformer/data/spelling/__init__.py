"""The ways that people write missing values, numbers, dates and durations as text."""
