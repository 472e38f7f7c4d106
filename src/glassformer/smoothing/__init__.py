"""The algebra that fits tables: atoms, the solver, the backfit and constraints."""
