"""A tables-only model as one SQL query."""
