"""The networks that turn training rows into tables."""
