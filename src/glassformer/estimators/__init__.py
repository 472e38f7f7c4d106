"""The scikit-learn estimators of both methods."""
