"""The methods that write a fitted model for other systems."""

from glassformer.estimators.reading import Reading


class Exporting(Reading):
    pass
