"""The form that the rows choose for a curve: a trend, a spline, breaks and exact values' effects.

The spline's prior is an average over a few kinds and over their sizes, zero included, weighted by
the marginal likelihood. A break gets room only where the rows clearly ask for one, so that a smooth
effect has a smooth table and a band that closes smoothly.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import interpolate
from glassformer.gam.likelihood import Likelihood, principal, solve_penalised
from glassformer.gam.terms.base import Hyperprior

RANK = 24  # a spline's directions: over twice mgcv's default
# How often white noise is integrated, and how fast it grows along the feature: a cubic spline, a
# quintic one, and two adaptive ones that bend mostly at one end.
_SPLINES = ((2, 0.0), (3, 0.0), (2, -4.0), (2, 4.0))
# A spline's variance over the least that the rows can resolve, in half decades.
_SIZES = np.append(0, np.logspace(-0.5, 9, 20))
_MOST_BREAKS = 4  # an effect that needs more is rough, and has steps and bends at every knot

_FEWEST_EXACT_VALUES = 6  # for fewer, the spline and the breaks suffice
# The variance of exact values' own effects, over the usual one's sampling variance.
_OWN_SIZES = np.logspace(-0.5, 2.5, 7)


class _Leaning(NamedTuple):
    """How readily a form departs from its trend."""

    share_straight: float
    """The prior chance of no spline."""
    evidence_for_a_break: float
    """In nats."""
    room: float
    """Multiplies the variance that the rows choose for the spline."""


# At odds of ten to one, about one break in a hundred is false.
_FOR_TABLES = _Leaning(0.6, 2.3, 1.0)
# These stand in for doubt about the smoothness, and give 95% coverage in benchmarks/contrasts.py.
_FOR_BANDS = _Leaning(0.3, 0.1, 2.5)


class Form(NamedTuple):
    """Each part is (knots, directions), with mean zero over the rows."""

    trend: np.ndarray
    """With unit variance. Its size is for the caller to settle. A cycle has none."""
    departure: np.ndarray
    """A factor of the prior covariance of all the rest."""


class _Spline:
    """One kind of spline, at each of its sizes."""

    def __init__(self, factor: np.ndarray, rows: Likelihood, straight: float) -> None:
        self.vectors, information = principal(factor, factor.T @ rows.information @ factor)
        self.pull = self.vectors.T @ rows.pull
        sizes = _SIZES[:, None] / max(information[0], 1e-6)
        seen = sizes * information
        self.kept, self.posterior = 1 / (1 + seen), sizes / (1 + seen)
        gains = (self.pull**2).sum(axis=1) * self.posterior - rows.n_free_scores * np.log1p(seen)
        odds = 1 / np.arange(3, len(_SIZES) + 2)
        chances = np.append(straight, (1 - straight) * odds / odds.sum())
        self.by_size = gains.sum(axis=1) / 2 + np.log(chances)
        self.evidence = np.logaddexp.reduce(self.by_size)

    def factor(self) -> np.ndarray:
        """The prior whose fit is the mean of the fits at each size."""
        weights = np.exp(self.by_size - self.evidence)
        return self.vectors * np.sqrt((weights @ self.posterior) / (weights @ self.kept))


def choose_form(
    axis: Axis,
    scales: np.ndarray,
    share: np.ndarray,
    rows: Likelihood,
    breaks: np.ndarray,
    spikes: np.ndarray,
    hyperprior: Hyperprior,
) -> Form | None:
    """None if the effect is too rough for a few of the (knots, candidates) `breaks` to hold.

    `scales` are the (knots, 3) plain, log and rank scales, and `share` is each knot's weight.
    The (knots, values) `spikes` are those of the values that many rows share.
    """
    trend = scales[:, :0] if axis.period is not None else _best_scale(scales, rows)
    found: list[np.ndarray] = []
    leaning = _FOR_BANDS if hyperprior.is_freed else _FOR_TABLES
    factors, rows = _factors(axis, scales), rows.beside(np.column_stack([share**0, trend]))
    while True:
        splines = [_Spline(factor, rows, leaning.share_straight) for factor in factors]
        best = max(splines, key=lambda each: each.evidence)
        # Doubtful breaks alone must not make an effect count as rough.
        needed = (leaning if len(found) < _MOST_BREAKS else _FOR_TABLES).evidence_for_a_break
        if (one := _likeliest_break(best, rows, breaks, needed)) is None:
            break
        if len(found) == _MOST_BREAKS:
            return None
        found.append(one)
        rows = rows.beside(one[:, :1])
    factor = factors[splines.index(best)]
    if (own := _own_effects(best, factor, rows, spikes, leaning)) is not None:
        found.append(own)
        rows = _without(rows, own)
        splines = [_Spline(factor, rows, leaning.share_straight) for factor in factors]
    evidence = np.array([each.evidence for each in splines])
    weights = leaning.room * np.exp(evidence - np.logaddexp.reduce(evidence))
    kept = [each.factor() * w**0.5 for each, w in zip(splines, weights, strict=True) if w > 0.01]
    departure = np.hstack([*kept, *found])
    departure -= share @ departure
    return Form(trend, departure - trend @ (trend.T * share @ departure))


def candidate_breaks(axis: Axis, is_piled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A jump after each knot, and a spike on each that many rows share."""
    entries = np.arange(len(is_piled))
    jumps, spikes = 1.0 * (entries[:, None] > entries[:-1]), np.eye(len(entries))[:, is_piled]
    if axis.period is not None:
        jumps -= axis.places[:, None] / axis.period
    if axis.ends_meet:
        jumps[-1], spikes[-1] = jumps[0], spikes[0]
    return jumps, spikes


def _own_effects(
    spline: _Spline, factor: np.ndarray, rows: Likelihood, spikes: np.ndarray, leaning: _Leaning
) -> np.ndarray | None:
    """A factor of the prior under which every spike has one variance, if the rows ask for that.

    Many small effects can be clear together while none is a break. `factor` is the spline's.
    """
    if spikes.shape[1] < _FEWEST_EXACT_VALUES:
        return None
    vectors, information = principal(spikes, spikes.T @ rows.information @ spikes)
    sizes, pull = _OWN_SIZES / max(information.mean(), 1e-6), vectors.T @ rows.pull
    shared = factor.T @ rows.information @ vectors
    on_spline = factor.T @ rows.information @ factor, factor.T @ rows.pull
    gains = []
    for size in sizes:
        posterior = size / (1 + size * information)
        gain = (pull**2).sum(axis=1) @ posterior
        gain -= rows.n_free_scores * np.log1p(size * information).sum()
        through = shared * posterior
        left = Likelihood(on_spline[0] - through @ shared.T, on_spline[1] - through @ pull)
        beside = _Spline(np.eye(len(shared)), left, leaning.share_straight)
        gains.append(gain / 2 + beside.evidence - spline.evidence - np.log(len(sizes)))
        if gains[-1] < max(gains) - 3:  # past the peak
            break
    # Taken by chance, they roughen the whole curve, so they need twice a break's evidence.
    if (evidence := np.logaddexp.reduce(gains)) < 2 * leaning.evidence_for_a_break:
        return None
    log_size = np.exp(np.array(gains) - evidence) @ np.log(sizes[: len(gains)])
    return spikes * np.exp(log_size / 2)


def _without(rows: Likelihood, factor: np.ndarray) -> Likelihood:
    """With shapes of this prior integrated out."""
    shared = rows.information @ factor
    through = solve_penalised(factor.T @ shared, shared.T).T
    return Likelihood(
        rows.information - through @ shared.T, rows.pull - through @ (factor.T @ rows.pull)
    )


def _best_scale(scales: np.ndarray, rows: Likelihood) -> np.ndarray:
    information = (scales * (rows.information @ scales)).sum(axis=0).clip(min=1e-12)
    gains = ((scales.T @ rows.pull) ** 2).sum(axis=1) / information / 2
    gains[0] += 2 * rows.n_free_scores  # another scale than the plain one must earn two nats
    return scales[:, [gains.argmax()]]


def _likeliest_break(
    spline: _Spline, rows: Likelihood, breaks: np.ndarray, needed: float
) -> np.ndarray | None:
    """A factor of its prior, likeliest place first. Doubt about the place is part of it."""
    if not breaks.size:
        return None
    shared = rows.information @ breaks
    whole, through = (breaks * shared).sum(axis=0), spline.vectors.T @ shared
    # By size of spline and by candidate: what the spline leaves of its information and its pull.
    information = whole - spline.posterior @ through**2
    pull = breaks.T @ rows.pull - through.T @ (spline.posterior[..., None] * spline.pull)
    information = np.where(information > 1e-7 * max(whole.max(), 1e-6), information, np.inf)
    surprise = (pull**2).sum(axis=2) / information
    sizes = np.array([10, 100, 1e4])[:, None, None]  # a break of 3, 10 or 100 standard errors
    gains = (surprise * sizes / (1 + sizes) - rows.n_free_scores * np.log1p(sizes)) / 2
    joint = gains + spline.by_size[:, None] - np.log(len(sizes) * len(whole))
    chances = np.exp(joint - joint.max()).sum(axis=0)
    if joint.max() + np.log(chances.sum()) - spline.evidence < needed:
        return None
    chances /= chances.sum()
    variances = (chances * (1 + surprise / rows.n_free_scores) / information).sum(axis=0)
    places = np.argsort(-chances.sum(axis=0), kind="stable")
    places = places[chances.sum(axis=0)[places] > 0.002]
    return breaks[:, places] * np.sqrt(variances[places])


def _factors(axis: Axis, scales: np.ndarray) -> list[np.ndarray]:
    """A (knots, directions) factor of each kind's covariance."""
    if axis.period is not None:
        waves = np.arange(2, RANK + 2) // 2
        turns = axis.places[:, None] / axis.period * waves + np.arange(RANK) % 2 / 4
        return [np.cos(2 * np.pi * turns) / waves**power for power in (2, 3)]
    position, on_grid = scales[:, 1] + scales[:, 2], [_on_a_grid(*kind) for kind in _SPLINES]
    position = (position - position[0]) / (np.ptp(position) or 1.0) * (len(on_grid[0]) - 1)
    entry = position.astype(int)
    return [interpolate(each, entry, position - entry) for each in on_grid]


@cache
def _on_a_grid(order: int, growth: float) -> np.ndarray:
    """(grid, directions): the leading shapes of integrated noise, and a line as large as the first.

    The line lets a trend on one scale bend towards another.
    """
    grid = np.linspace(0, 1, 200)
    paths = np.diag(np.exp(growth * grid))
    for _ in range(order):
        paths = paths.cumsum(axis=0)
    lines = np.linalg.qr(np.vander(grid, 2, increasing=True))[0]
    vectors, sizes, _ = np.linalg.svd(paths - lines @ (lines.T @ paths))
    return np.column_stack([lines[:, 1], (vectors * sizes / sizes[0])[:, : RANK - 1]])
