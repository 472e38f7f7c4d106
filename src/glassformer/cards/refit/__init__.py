"""A card's next edition: the same bands, with each figure moved as far as new rows earn."""
