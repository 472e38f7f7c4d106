"""The simple shapes, or atoms, of which a main is a sum.

Giving each atom a variance makes a Gaussian prior over a table, and so a smoother. A feature
has a few whole-range trends, and three local atoms an entry: a step after it, a bend at it,
and a spike on it. Levels, special codes and the missing value have spikes only.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import BinnedRows
from glassformer.model.tables import centre

TRENDS = ("line", "log", "rank", "parabola")
LOCALS = ("step", "bend", "spike")
# A spike on a knot is of another kind than one on a level, a special code or the missing value.
KINDS = (*TRENDS, "step", "bend", "knot", "level")

_MAX_DEVIATIONS = 30.0
_DENSITY_WINDOW = 3
_TREND_VARIANCES = {"line": 0.2, "log": 0.4, "rank": 0.4, "parabola": 0.1}
_STEP_VARIANCE, _BEND_VARIANCE, _KNOT_SPIKE_VARIANCE = 0.2, 0.2, 0.05


def build_atoms(axes: Sequence[Axis], mass: np.ndarray, pile: np.ndarray) -> np.ndarray:
    """(features, entries, atoms): the trends, then all steps, all bends and all spikes.

    `mass` is the (features, entries) weight of rows, and `pile` the part of it that sits exactly
    on the entry. Each trend has unit variance over the rows, and so have a feature's steps, and
    its bends, taken together.
    """
    size = mass.shape[1]
    n_knots = np.array([len(axis.knots) for axis in axes])
    entries = np.arange(size)
    is_knot = entries < n_knots[:, None]
    share = (mass + 1e-9) * is_knot
    share /= np.maximum(share.sum(axis=1, keepdims=True), 1e-300)

    deviation = _robust_deviation(axes, n_knots, size)
    line = deviation.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    log = np.arcsinh(deviation).clip(-8, 8)
    scales = _unit(_centre(np.stack([line, log, _smooth_rank(log, share)], 2), share), share)
    position = _unit(scales[..., 1:2] + scales[..., 2:3], share)
    parabola = _detrend(position**2, position, share) * (n_knots > 2)[:, None, None]

    has_step = (entries < n_knots[:, None] - 1)[:, None, :]
    steps = _centre((entries[:, None] > entries) * has_step.astype(float), share)
    bends = _detrend(np.abs(position - position.transpose(0, 2, 1)), position, share)
    bends *= has_step & (entries > 0)
    smooth = [scales, _unit(parabola, share)] + [_unit(a, share, True) for a in (steps, bends)]
    # Only a value that many rows share can mean something of its own.
    spikes = np.eye(size) * (2 * pile / (mass + 1e-300) - 0.7).clip(0, 1)[:, None, :]
    return np.concatenate([np.concatenate(smooth, axis=2) * is_knot[..., None], spikes], axis=2)


def _robust_deviation(axes: Sequence[Axis], n_knots: np.ndarray, size: int) -> np.ndarray:
    """Each knot's distance from the middle one, in ranges between the quartile knots."""
    knots = np.zeros((len(axes), size))
    for row, axis in zip(knots, axes, strict=True):
        if len(axis.knots):
            row[: len(axis.knots)], row[len(axis.knots) :] = axis.knots / 2, axis.knots[-1] / 2
    features, last = np.arange(len(axes)), np.maximum(n_knots - 1, 0)
    middle = knots[features, last // 2] / 2 + knots[features, (last + 1) // 2] / 2
    spread = knots[features, last - last // 4] - knots[features, last // 4]
    with np.errstate(over="ignore"):
        deviation = (knots - middle[:, None]) / np.where(spread > 0, spread, 1.0)[:, None]
    return deviation.clip(-1e6, 1e6)


def _smooth_rank(position: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Like the rank over long distances and like `position` nearby, so free of sampling noise."""
    gaps = position[:, 1:] - position[:, :-1]
    between = (share[:, 1:] + share[:, :-1]) * (share[:, 1:] > 0)
    entries = np.arange(gaps.shape[1])
    window = np.exp(-0.5 * ((entries[:, None] - entries) / _DENSITY_WINDOW) ** 2)
    rises = gaps * (between @ window) / (gaps @ window + 1e-12)
    return np.concatenate([np.zeros((len(gaps), 1)), rises.cumsum(axis=1)], axis=1)


def _centre(atoms: np.ndarray, share: np.ndarray) -> np.ndarray:
    return atoms - share[:, None, :] @ atoms


def _detrend(atoms: np.ndarray, position: np.ndarray, share: np.ndarray) -> np.ndarray:
    slopes = (share[..., None] * position).transpose(0, 2, 1) @ atoms
    return _centre(atoms, share) - position * slopes


def _unit(atoms: np.ndarray, share: np.ndarray, together: bool = False) -> np.ndarray:
    variance = share[:, None, :] @ atoms**2
    if together:
        variance = variance.sum(axis=2, keepdims=True)
    return atoms / np.sqrt(variance + 1e-10)


@dataclass(frozen=True, eq=False)
class Modes:
    """The principal components of a general-purpose prior over one table."""

    vectors: np.ndarray
    """(entries, modes), each with mean zero and about unit variance over the rows."""
    variances: np.ndarray
    """Falling from one."""


def find_modes(rows: BinnedRows, feature: int, weight: np.ndarray) -> Modes:
    axis, weight = rows.axes[feature], weight / weight.sum()
    share = rows.totals(feature, weight)
    pile = np.bincount(rows.entry[:, feature], weight * (rows.fraction[:, feature] == 0), axis.size)
    is_knot = np.arange(axis.size) < len(axis.knots)
    variances = np.concatenate(
        [
            [_TREND_VARIANCES[name] for name in TRENDS],
            np.repeat([_STEP_VARIANCE, _BEND_VARIANCE], axis.size),
            np.where(is_knot, _KNOT_SPIKE_VARIANCE, 1.0),
        ]
    )
    atoms = centre(build_atoms([axis], share[None], pile[None])[0], axis, share)
    covariance, root = (atoms * variances) @ atoms.T, np.sqrt(share)
    values, vectors = np.linalg.eigh(root[:, None] * covariance * root)
    kept = np.flatnonzero(values > max(1e-7 * values[-1], 1e-14))[::-1]
    vectors = covariance @ (root[:, None] * vectors[:, kept]) / values[kept]
    return Modes(vectors, values[kept] / max(values[-1], 1e-14))
