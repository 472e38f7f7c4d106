"""Giving a model the joint posterior of its tables, where that speaks for its whole score."""

from dataclasses import replace

import numpy as np

from glassformer.data.grid.sample import Sample, at_most
from glassformer.model.model import AdditiveModel
from glassformer.model.posterior import JointPosterior

_ROWS_MEASURED = 1000
# A remainder matters if it gains this on held-out rows, and is over this many of the tables'
# standard errors. A remainder of pure noise gains z²/2 nats at most as often as a normal deviate
# passes z. This is z = 3, since the same rows chose the blend and when to stop.
_NATS, _STANDARD_ERRORS = 4.5, 0.5
_REMAINDER_MATTERS = (
    "Its remainder holds what the tables cannot, and the networks' error is unknown. Fit with "
    "`remainder=False` (--no-remainder) for a band on the tables alone, or with more `pairs`."
)


def with_posterior(
    model: AdditiveModel, posterior: JointPosterior | str, sample: Sample, excess: np.ndarray
) -> AdditiveModel:
    """It knows nothing of the outliers' `excess` in the intercept, nor of a remainder. Each of
    those may be wrong by its whole size. Text is the reason that there is no posterior."""
    if isinstance(posterior, str):
        return replace(model, why_no_posterior=posterior)
    doubt = float(np.mean((excess / posterior.unit) ** 2))
    if model.remainder is not None:
        values = sample.values[at_most(_ROWS_MEASURED, len(sample))]
        remainder = float(np.mean((model.remainder.score(values) / posterior.unit) ** 2))
        errors = posterior.errors(values)[:, : model.family.n_scores]
        is_large = remainder > _STANDARD_ERRORS**2 * (errors**2).sum(axis=2).mean()
        if is_large and _gain(model) > _NATS:
            return replace(model, why_no_posterior=_REMAINDER_MATTERS)
        doubt += remainder
    return replace(model, posterior=replace(posterior.widened(doubt), tables=model.tables))


def _gain(model: AdditiveModel) -> float:
    """The remainder's, in nats on the held-out rows."""
    worth = model.remainder_worth
    if worth is None or worth.accuracy_lost is None:
        return 0.0
    # Where the dispersion is unknown, the mean deviance is its estimate.
    deviance = (worth.whole_deviance or 0.0) if model.family.has_known_dispersion else 1.0
    return worth.rows * worth.accuracy_lost * deviance / 2
