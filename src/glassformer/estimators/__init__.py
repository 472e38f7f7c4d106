"""The scikit-learn face of both methods."""
