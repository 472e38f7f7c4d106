"""The name under which pickles of release 0.2 look for a `Comparison`'s content."""

from glassformer.analysis.comparison import ComparedModels

Contest = ComparedModels
