"""Mains fitted straight to the target, and the share that the networks earn beside them.

Scores here are in the objective's standard units.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample, at_most
from glassformer.data.grid.splits import Split
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective
from glassformer.gam.mains import rough_mains
from glassformer.gam.tables import as_tables
from glassformer.model.tables import Main, Tables

_MOST_KNOTS, _MOST_ROWS = 24, 150_000
_SHARES_WHILE_TRAINING = (1.0, 0.85, 0.7, 0.5)
_SHARES = np.linspace(0, 1, 21)
# Held-out rows judge one network at a time. The mean of several has about half the noise of one.
_NOISE_OF_A_MEAN = 0.5
_STIFFNESS, _FEW_ROWS = 0.2, 3000
_MOST_FOR_A_ROW = 0.1  # of the other rows' loss


@dataclass(frozen=True, eq=False)
class DirectMains:
    """Fitted to a split's training rows."""

    split: Split
    tables: Tables
    score: np.ndarray
    """On all rows."""

    @property
    def held_out_score(self) -> np.ndarray:
        return self.score[self.split.held_out]


def fit_direct_mains(sample: Sample, family: Family, splits: Sequence[Split]) -> list[DirectMains]:
    objective = EmpiricalObjective.of(family, sample)
    n_knots = int(np.clip(len(sample) ** 0.5, 8, _MOST_KNOTS))
    axes, fits = quantile_axes(sample.features, sample.values, n_knots), []
    for split in splits:
        used = split.train[at_most(_MOST_ROWS, len(split.train))]
        train = objective.take(used)
        standard = replace(train, intercept=0 * train.intercept, scale=1.0)
        tables = as_tables(rough_mains(bin_rows(sample.values[used], axes), standard))
        fits.append(DirectMains(split, tables, tables.score(sample.values)))
    return fits


def mean_tables(fits: Sequence[DirectMains], factor: float) -> Tables | None:
    """Their mean, times a factor."""
    if not fits:
        return None
    mains = tuple(
        Main(group[0].axis, factor * np.mean([main.values for main in group], axis=0))
        for group in zip(*(fit.tables.mains for fit in fits), strict=True)
    )
    return Tables(factor * np.mean([fit.tables.intercept for fit in fits], axis=0), mains)


class Tether:
    """Pulls a network's score on its training rows towards the direct mains'.

    A log loss lets go of a row once it is right, and the network then grows ever surer of it.
    """

    def __init__(self, train: Objective, mains: np.ndarray, n_features: int) -> None:
        # With little evidence for each table the mains are too sure as well.
        evidence, n_tables = train.curvature(mains).sum(), n_features * max(mains.shape[1] - 1, 1)
        self._centre = mains * evidence / (evidence + n_tables)
        # More rows hold a network back by themselves, and a tether would only hide interactions.
        fade = min(_FEW_ROWS / train.weight.sum(), 1) ** 2
        self._stiffness = _STIFFNESS * fade * train.weight[:, None] / train.weight.mean()

    def pull(self, rows: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The gradient for a batch, beside a mean loss whose curvature starts at one."""
        return self._stiffness[rows] * (score - self._centre[rows]) / len(rows)


def loss_in_use(held_out: Objective, score: np.ndarray, beside: np.ndarray | None) -> float:
    """A network's mean loss in its best blend.

    Judged alone it would stop as soon as it grew too sure, which a blend mends, and before it had
    learnt what mains cannot.
    """
    if beside is None:
        return held_out.mean_loss(score)
    blends = (beside + share * (score - beside) for share in _SHARES_WHILE_TRAINING)
    return min(_tamed(held_out, blend).loss(blend) for blend in blends) / held_out.weight.sum()


def _tamed(held_out: Objective, score: np.ndarray) -> Objective:
    """With less weight on the worst row, if its loss alone could decide a comparison."""
    if not held_out.family.follows_outliers or len(score) < 2 / _MOST_FOR_A_ROW:
        return held_out
    losses = held_out.weight * held_out.family.loss(held_out.y, held_out.base + score)
    worst, weight = losses.argmax(), held_out.weight.copy()
    others = np.delete(losses, worst)
    if losses[worst] > (most := max(others.max(), _MOST_FOR_A_ROW * others.sum())) > 0:
        weight[worst] *= most / losses[worst]
    return replace(held_out, weight=weight)


def networks_share(
    objective: Objective, scores: Sequence[np.ndarray], direct: Sequence[DirectMains]
) -> float:
    """The mean of the shares from 0 to 1, weighted by their likelihood on the held-out rows."""
    rows = np.concatenate([fit.split.held_out for fit in direct])
    mains = np.vstack([fit.held_out_score for fit in direct])
    own = np.vstack([score[fit.split.held_out] for score, fit in zip(scores, direct, strict=True)])
    held_out = _tamed(objective.take(rows), own)
    losses = np.array([held_out.loss(mains + share * (own - mains)) for share in _SHARES])
    dispersion = held_out.dispersion(mains + _SHARES[losses.argmin()] * (own - mains), 0)
    repeats = len(rows) / len(np.unique(rows))
    share = float(softmax(-losses / (dispersion * repeats)) @ _SHARES)
    noise = _NOISE_OF_A_MEAN + (1 - _NOISE_OF_A_MEAN) / len(scores)
    return share / (share + (1 - share) * noise)
