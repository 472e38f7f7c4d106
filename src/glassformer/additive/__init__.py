"""The one representation that both methods end in, and the algebra that fits its tables."""
