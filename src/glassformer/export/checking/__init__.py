"""Running an export in its own engine, and comparing it with `predict`."""
