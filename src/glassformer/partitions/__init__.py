"""Arrays whose rows lie in partitions, and the passes over them that Dask runs."""

from glassformer.partitions import functions  # noqa: F401  (it enrols NumPy's functions)
