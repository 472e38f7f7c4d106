"""The scikit-learn face of both methods, and model files."""
