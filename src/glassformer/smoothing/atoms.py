"""The simple shapes, or atoms, of which a main is a sum.

Giving each atom a variance makes a Gaussian prior over a table, and so a smoother. A feature
has a few whole-range trends, and three local atoms an entry: a step after it, a bend at it,
and a spike on it. Ordered levels count as knots. Other levels, special codes and the missing value
have spikes only.
"""

from collections.abc import Sequence

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.knots import bulk

TRENDS = ("line", "log", "rank", "parabola")
LOCALS = ("step", "bend", "spike")
# A spike on a knot is of another kind than one on a level, a special code or the missing value.
KINDS = (*TRENDS, "step", "bend", "knot", "level")

_MAX_DEVIATIONS = 30.0
_DENSITY_WINDOW = 3


def build_atoms(axes: Sequence[Axis], mass: np.ndarray, pile: np.ndarray) -> np.ndarray:
    """(features, entries, atoms): the trends, then all steps, all bends and all spikes.

    `mass` is the (features, entries) weight of rows, and `pile` the part of it that sits exactly
    on the entry. Each trend has unit variance over the rows, and so have a feature's steps, and
    its bends, taken together.
    """
    size, entries = mass.shape[1], np.arange(mass.shape[1])
    n_knots = np.array([len(axis.places) for axis in axes])
    is_knot = entries < n_knots[:, None]
    share = knot_shares(mass, n_knots)
    scales = build_scales(axes, share)
    position = _unit(scales[..., 1:2] + scales[..., 2:3], share)
    parabola = _detrend(position**2, position, share) * (n_knots > 2)[:, None, None]

    has_step = (entries < n_knots[:, None] - 1)[:, None, :]
    steps = _centre((entries[:, None] > entries) * has_step.astype(float), share)
    bends = _detrend(np.abs(position - position.transpose(0, 2, 1)), position, share)
    bends *= has_step & (entries > 0)
    smooth = [scales, _unit(parabola, share)] + [_unit(a, share, True) for a in (steps, bends)]
    spikes = np.eye(size) * spike_sizes(mass, pile)[:, None, :]
    atoms = np.concatenate([np.concatenate(smooth, axis=2) * is_knot[..., None], spikes], axis=2)
    for j, axis in enumerate(axes):
        if axis.period is not None and n_knots[j] > 1:
            _make_cyclic(atoms[j], axis, share[j])
    return atoms


def knot_shares(mass: np.ndarray, n_knots: np.ndarray) -> np.ndarray:
    """(features, entries): each knot's share of the weight that lies on knots."""
    share = (mass + 1e-9) * (np.arange(mass.shape[1]) < n_knots[:, None])
    return share / np.maximum(share.sum(axis=1, keepdims=True), 1e-300)


def build_scales(axes: Sequence[Axis], share: np.ndarray) -> np.ndarray:
    """(features, entries, 3): the first three trends, which are the plain, log and rank scales."""
    n_knots = np.array([len(axis.places) for axis in axes])
    deviation = _robust_deviation(axes, n_knots, share.shape[1])
    line = deviation.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    log = np.arcsinh(deviation).clip(-8, 8)
    return _unit(_centre(np.stack([line, log, _smooth_rank(log, share)], 2), share), share)


def spike_sizes(mass: np.ndarray, pile: np.ndarray) -> np.ndarray:
    """Only a value that many rows share can mean something of its own."""
    return (2 * pile / (mass + 1e-300) - 0.7).clip(0, 1)


def _make_cyclic(atoms: np.ndarray, axis: Axis, share: np.ndarray) -> None:
    """Put waves in the trends' place, and steps and bends that come back to where they began."""
    turn, size = axis.places / axis.period, len(atoms)
    angles = 2 * np.pi * turn[:, None] * [1, 1, 2, 2] - [0, np.pi / 2] * 2
    ahead = (turn[:, None] - turn) % 1
    parts = np.cos(angles), 0.5 - (-ahead % 1), ahead * (1 - ahead)
    starts, knots = (0, len(TRENDS), len(TRENDS) + size), share[None, : len(turn)]
    for start, part in zip(starts, parts, strict=True):
        scaled = _unit(_centre(part[None], knots), knots, together=start > 0)[0]
        atoms[: len(turn), start : start + part.shape[1]] = scaled
    if axis.ends_meet:
        atoms[len(turn) - 1] = atoms[0]


def _robust_deviation(axes: Sequence[Axis], n_knots: np.ndarray, size: int) -> np.ndarray:
    """Each knot's distance from the middle one, in ranges between the quartile knots."""
    knots = np.zeros((len(axes), size))
    for row, axis in zip(knots, axes, strict=True):
        if len(places := axis.places):
            # A far code would be a lever on every trend, so it stands at the edge of the rest.
            places = places.clip(*places[bulk(places)][[0, -1]])
            row[: len(places)], row[len(places) :] = places / 2, places[-1] / 2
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
