"""From frames to a schema, knots, binned rows and splits."""
