"""The form that the rows choose for one feature's table: a trend, a curve, and any breaks.

The curve's prior is an average over a few kinds of spline and over their sizes, zero included,
weighted by the marginal likelihood. A break is a jump or a spike. It gets room only where the rows
clearly ask for one, so that a smooth effect has a smooth table and a band that closes smoothly.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import interpolate

_GRID, _DIRECTIONS = np.linspace(0, 1, 200), 24
# How often noise is integrated, and how fast it grows along the feature: a cubic spline, a smoother
# one, and two that bend mostly at one end.
_SPLINES = ((2, 0.0), (3, 0.0), (2, -4.0), (2, 4.0))
# A curve's variance, in units of what the rows can just resolve, and how likely each is.
_SIZES = np.append(0, np.logspace(-0.5, 9, 20))
_SIZE_ODDS = 1 / np.arange(3, len(_SIZES) + 2)
_BREAK_SIZES = np.array([10, 100, 1e4])
_EVIDENCE_FOR_ANOTHER_SCALE = 2.0  # in nats
_MOST_BREAKS = 4


@dataclass(frozen=True)
class Leeway:
    """How readily a form departs from its trend."""

    share_straight: float
    """The prior chance of no curve."""
    evidence_for_a_break: float
    """In nats."""
    room: float
    """Multiplies the variance that the rows choose for the curve."""

    @property
    def log_prior(self) -> np.ndarray:
        curved = (1 - self.share_straight) * _SIZE_ODDS / _SIZE_ODDS.sum()
        return np.log(np.append(self.share_straight, curved))


# A table shows what the rows clearly ask for: about one break in a hundred is false.
FOR_TABLES = Leeway(0.6, 2.3, 1.0)
# A band must also hold what they cannot rule out.
FOR_BANDS = Leeway(0.3, 0.3, 2.4)


@dataclass(frozen=True, eq=False)
class KnotEvidence:
    """What the rows say of a feature's knots, with the other terms held fixed."""

    curvature: np.ndarray
    """(knots, knots)"""
    pull: np.ndarray
    """(knots, scores): the loss's descent if the table were flat, in units of the noise."""

    @property
    def n_free_scores(self) -> int:
        return max(self.pull.shape[1] - 1, 1)

    def beside(self, free: np.ndarray) -> "KnotEvidence":
        """What they still say when (knots, directions) shapes may take any size."""
        shared = self.curvature @ free
        through = shared @ np.linalg.pinv(free.T @ shared, rcond=1e-10, hermitian=True)
        return KnotEvidence(
            self.curvature - through @ shared.T, self.pull - through @ (free.T @ self.pull)
        )


@dataclass(frozen=True, eq=False)
class Form:
    """Each part is (knots, directions), with mean zero over the rows."""

    trend: np.ndarray
    """With unit variance. Its size is for the caller to settle. A cycle has none."""
    departure: np.ndarray
    """A factor of the prior covariance of the curve and the breaks, relative to the noise."""


class _Curves:
    """One kind of spline, as directions that are independent under both the prior and the rows."""

    def __init__(self, factor: np.ndarray, rows: KnotEvidence, leeway: Leeway) -> None:
        information, rotation = np.linalg.eigh(factor.T @ rows.curvature @ factor)
        self.vectors, self.information = factor @ rotation, information.clip(min=0)
        self.pull = self.vectors.T @ rows.pull
        sizes = _SIZES[:, None] / max(self.information[-1], 1e-6)
        seen = sizes * self.information
        self.kept, self.posterior = 1 / (1 + seen), sizes / (1 + seen)
        gains = (self.pull**2).sum(axis=1) * self.posterior - rows.n_free_scores * np.log1p(seen)
        self.by_size = gains.sum(axis=1) / 2 + leeway.log_prior
        self.evidence = _log_sum(self.by_size)

    def factor(self) -> np.ndarray:
        """The prior whose fit is the mean of the fits at each size."""
        weights = np.exp(self.by_size - self.evidence)
        return self.vectors * np.sqrt((weights @ self.posterior) / (weights @ self.kept))


def choose_form(
    axis: Axis,
    scales: np.ndarray,
    share: np.ndarray,
    rows: KnotEvidence,
    breaks: np.ndarray,
    leeway: Leeway,
) -> Form | None:
    """None if the effect is too rough for a few of the (knots, candidates) `breaks` to hold.

    `scales` are the (knots, 3) plain, log and rank scales, and `share` is each knot's weight.
    """
    trend = scales[:, :0] if axis.period is not None else _best_scale(scales, rows)
    free = np.column_stack([np.ones(len(share)), trend])
    found: list[np.ndarray] = []
    splines, remaining = _splines(axis, scales), rows.beside(free)
    while True:
        curves = [_Curves(factor, remaining, leeway) for factor in splines]
        best = max(curves, key=lambda each: each.evidence)
        # Doubtful breaks alone must not make an effect count as rough.
        needed = (leeway if len(found) < _MOST_BREAKS else FOR_TABLES).evidence_for_a_break
        if (one := _likeliest_break(best, remaining, breaks, needed)) is None:
            break
        if len(found) == _MOST_BREAKS:
            return None
        found.append(one)
        remaining = remaining.beside(one[:, :1])
    evidence = np.array([each.evidence for each in curves])
    weights = leeway.room * np.exp(evidence - _log_sum(evidence))
    kept = [each.factor() * w**0.5 for each, w in zip(curves, weights, strict=True) if w > 0.01]
    departure = np.hstack([*kept, *found])
    departure -= share @ departure
    return Form(trend, departure - trend @ (trend.T * share @ departure))


def candidate_breaks(axis: Axis, is_piled: np.ndarray) -> np.ndarray:
    """A jump after each knot, and a spike on each that many rows share."""
    entries = np.arange(len(is_piled))
    jumps, spikes = 1.0 * (entries[:, None] > entries[:-1]), np.eye(len(entries))[:, is_piled]
    if axis.period is not None:
        jumps -= axis.places[:, None] / axis.period
    breaks = np.hstack([jumps, spikes])
    if axis.ends_meet:
        breaks[-1] = breaks[0]
    return breaks


def _best_scale(scales: np.ndarray, rows: KnotEvidence) -> np.ndarray:
    information = (scales * (rows.curvature @ scales)).sum(axis=0) + 1e-12
    gains = ((scales.T @ rows.pull) ** 2).sum(axis=1) / information / 2
    gains[0] += _EVIDENCE_FOR_ANOTHER_SCALE * rows.n_free_scores
    return scales[:, [gains.argmax()]]


def _likeliest_break(
    curves: _Curves, rows: KnotEvidence, breaks: np.ndarray, needed: float
) -> np.ndarray | None:
    """A factor of its prior, likeliest place first. Doubt about the place is part of it."""
    if not breaks.size:
        return None
    shared = rows.curvature @ breaks
    whole, through = (breaks * shared).sum(axis=0), curves.vectors.T @ shared
    # By size of curve and by candidate: what the curve leaves of its information and its pull.
    information = whole - curves.posterior @ through**2
    pull = breaks.T @ rows.pull - through.T @ (curves.posterior[..., None] * curves.pull)
    is_open = information > 1e-7 * max(whole.max(), 1e-6)
    information = np.where(is_open, information, np.inf)
    surprise, sizes = (pull**2).sum(axis=2) / information, _BREAK_SIZES[:, None, None]
    gains = (surprise * sizes / (1 + sizes) - rows.n_free_scores * np.log1p(sizes)) / 2
    joint = gains + curves.by_size[:, None] - np.log(len(sizes) * len(whole))
    evidence = _log_sum(joint)
    if evidence - curves.evidence < needed:
        return None
    chances = np.exp(joint - evidence).sum(axis=0)
    variances = (chances * (1 + surprise / rows.n_free_scores) / information).sum(axis=0)
    places = np.argsort(-chances.sum(axis=0), kind="stable")
    places = places[chances.sum(axis=0)[places] > 0.002]
    return breaks[:, places] * np.sqrt(variances[places])


def _splines(axis: Axis, scales: np.ndarray) -> list[np.ndarray]:
    """A (knots, directions) factor of each kind's covariance."""
    if axis.period is not None:
        waves = np.arange(2, _DIRECTIONS + 2) // 2
        turns = axis.places[:, None] / axis.period * waves + np.arange(_DIRECTIONS) % 2 / 4
        return [np.cos(2 * np.pi * turns) / waves**power for power in (2, 3)]
    position = scales[:, 1] + scales[:, 2]
    position = (position - position[0]) / (np.ptp(position) or 1.0) * (len(_GRID) - 1)
    entry = position.astype(int)
    return [interpolate(_spline(*kind), entry, position - entry) for kind in _SPLINES]


@cache
def _spline(order: int, growth: float) -> np.ndarray:
    """(grid, directions): the leading shapes of integrated noise, and a line as large as the first.

    The line lets a trend on one scale bend towards another.
    """
    paths = np.diag(np.exp(growth * _GRID))
    for _ in range(order):
        paths = paths.cumsum(axis=0)
    lines = np.linalg.qr(np.vander(_GRID, 2, increasing=True))[0]
    vectors, sizes, _ = np.linalg.svd(paths - lines @ (lines.T @ paths))
    return np.column_stack([lines[:, 1], (vectors * sizes / sizes[0])[:, : _DIRECTIONS - 1]])


def _log_sum(logs: np.ndarray) -> float:
    """SciPy's takes ten times as long on so few numbers."""
    return float(logs.max() + np.log(np.exp(logs - logs.max()).sum()))
