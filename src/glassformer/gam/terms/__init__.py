"""The kinds of term. Each has a basis, a prior, and a rule for learning that prior."""
