"""Giving a model the joint posterior of its tables, where that speaks for its whole score."""

from dataclasses import replace

import numpy as np

from glassformer.data.grid.sample import Sample
from glassformer.model.model import AdditiveModel
from glassformer.model.posterior import JointPosterior


def with_posterior(
    model: AdditiveModel, posterior: JointPosterior | str, sample: Sample, excess: np.ndarray
) -> AdditiveModel:
    """Its tables lack only the `excess` of any outliers. Text is the reason that there is none."""
    if isinstance(posterior, str):
        return replace(model, why_no_posterior=posterior)
    return replace(model, posterior=replace(posterior, tables=model.tables))
