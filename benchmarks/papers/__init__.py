"""The two papers' experiments, one a module. `python -m benchmarks.papers FOLDER` runs them all."""
