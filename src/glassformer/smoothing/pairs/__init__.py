"""Finding pairs, fitting them, and purifying them."""
