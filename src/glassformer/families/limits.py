"""From the errors of rows' scores to the limits of their predictions."""

from dataclasses import replace

import numpy as np
import scipy

from glassformer.families.base import Family
from glassformer.families.classification import Multiclass
from glassformer.families.ordinal import Ordinal


def banded_labels(family: Family) -> np.ndarray | None:
    """The classes that each have a band, or None if a row has only one."""
    return family.classes if isinstance(family, Multiclass | Ordinal) else None


def on_a_normal_scale(
    family: Family, score: np.ndarray, thresholds: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """(rows, bands) predictions on the scale of their bands: the score, or each class's log-odds.

    The second result is their (rows, bands, scores and then thresholds) derivatives.
    """
    if isinstance(family, Multiclass):
        return _each_against_the_rest(score)
    if isinstance(family, Ordinal):
        family = family if thresholds is None else replace(family, thresholds=tuple(thresholds))
        return _between_thresholds(score, np.array(family.thresholds))
    return score, np.ones((len(score), 1, 1))


def as_predictions(family: Family, limits: np.ndarray) -> np.ndarray:
    """Back from that scale. With two classes, it is the second's probability."""
    if banded_labels(family) is None:
        return family.predict(limits)[:, -1:]
    return scipy.special.expit(limits)


def _each_against_the_rest(score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    own = np.eye(score.shape[1])
    rest = np.where(own, -np.inf, score[:, None])
    return score - scipy.special.logsumexp(rest, axis=2), own - scipy.special.softmax(rest, axis=2)


def _between_thresholds(score: np.ndarray, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In logs throughout, so that a probability of next to nothing keeps its digits."""
    bounds, log_expit = np.array([-np.inf, *thresholds, np.inf]), scipy.special.log_expit
    above, below = log_expit(score - bounds), log_expit(bounds - score)
    inside = above[:, :-1] + below[:, 1:] + np.log(-np.expm1(-np.diff(bounds)))
    outside = np.logaddexp(below[:, :-1], above[:, 1:])
    density, classes = above + below, np.eye(len(bounds) - 1, len(bounds))
    floor, ceiling = (np.exp(x - inside - outside) for x in (density[:, :-1], density[:, 1:]))
    by_bound = ceiling[..., None] * np.roll(classes, 1, axis=1) - floor[..., None] * classes
    slopes = np.concatenate([(floor - ceiling)[..., None], by_bound[..., 1:-1]], axis=2)
    return inside - outside, slopes
