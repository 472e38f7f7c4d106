"""Arrays and JSON to and from one file."""
