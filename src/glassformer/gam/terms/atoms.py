"""The basis of a main: simple shapes, or atoms, each of which gets a prior variance.

A feature has a few whole-range trends, and three local atoms an entry: a step after it, a bend at
it, and a spike on it. Ordered levels count as knots. Other levels, special codes and the missing
value have spikes only. A checkpoint is tied to these definitions.
"""

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.knots import bulk

TRENDS = ("line", "log", "rank", "parabola")
LOCALS = ("step", "bend", "spike")
# A spike on a knot is of another kind than one on a level, a special code or the missing value.
KINDS = (*TRENDS, "step", "bend", "knot", "level")


def build_atoms(axis: Axis, mass: np.ndarray, pile: np.ndarray) -> np.ndarray:
    """(entries, atoms): the trends, then all steps, all bends and all spikes.

    `mass` is the weight of the rows at each entry, and `pile` the part that sits exactly on it.
    Each trend has unit variance over the rows, and so have the steps together, and the bends.
    """
    size, n_knots, first = axis.size, len(axis.places), len(TRENDS)
    atoms = np.zeros((size, first + len(LOCALS) * size))
    # Only a value that many rows share can mean something of its own.
    atoms[:, -size:] = np.diag((2 * pile / (mass + 1e-300) - 0.7).clip(0, 1))
    if n_knots > 1:
        share = knot_shares(axis, mass)
        shapes = _on_a_line(axis, share) if axis.period is None else _on_a_cycle(axis)
        for start, part in zip((0, first, first + size), shapes, strict=True):
            atoms[:n_knots, start : start + part.shape[1]] = _unit(part, share, together=start > 0)
    if axis.ends_meet:
        atoms[n_knots - 1] = atoms[0]
    return atoms


def atom_kinds(axis: Axis) -> np.ndarray:
    """Each atom's position in KINDS."""
    kinds = np.arange(len(KINDS) - 1).repeat([1] * len(TRENDS) + [axis.size] * len(LOCALS))
    kinds[len(kinds) - axis.size + len(axis.places) :] += 1
    return kinds


def knot_shares(axis: Axis, mass: np.ndarray) -> np.ndarray:
    """Each knot's share of the weight that lies on knots."""
    share = mass[: len(axis.places)] + 1e-9
    return share / share.sum()


def straight_line(knots: np.ndarray) -> np.ndarray:
    """From 0 at the first knot to 1 at the last."""
    halves = knots / 2 - knots[:1] / 2
    return halves / (halves.max(initial=0) or 1.0)


def _on_a_line(axis: Axis, share: np.ndarray) -> tuple[np.ndarray, ...]:
    deviation = _robust_deviation(axis.places)
    log = np.arcsinh(deviation).clip(-8, 8)
    scales = _unit(np.column_stack([deviation.clip(-30, 30), log, _smooth_rank(log, share)]), share)
    position, knots = _unit(scales[:, 1:2] + scales[:, 2:], share), np.arange(len(share))
    parabola = _detrended(position**2, position, share) * (len(share) > 2)
    bends = _detrended(np.abs(position - position.T), position, share)[:, :-1] * (knots[:-1] > 0)
    return np.hstack([scales, parabola]), 1.0 * (knots[:, None] > knots[:-1]), bends


def _on_a_cycle(axis: Axis) -> tuple[np.ndarray, ...]:
    """Waves in the trends' place, and steps and bends that come back to where they began."""
    turn = axis.places / axis.period
    angles = 2 * np.pi * turn[:, None] * [1, 1, 2, 2] - [0, np.pi / 2] * 2
    ahead = (turn[:, None] - turn) % 1
    return np.cos(angles), 0.5 - (-ahead % 1), ahead * (1 - ahead)


def _robust_deviation(places: np.ndarray) -> np.ndarray:
    """Each knot's distance from the middle one, in ranges between the quartile knots."""
    # A far code would be a lever on every trend, so it stands at the edge of the rest.
    halves, last = places.clip(*places[bulk(places)][[0, -1]]) / 2, len(places) - 1
    middle = halves[last // 2] / 2 + halves[(last + 1) // 2] / 2
    with np.errstate(over="ignore"):
        deviation = (halves - middle) / (halves[last - last // 4] - halves[last // 4] or 1.0)
    return deviation.clip(-1e6, 1e6)


def _smooth_rank(position: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Like the rank over long distances and like `position` nearby, so free of sampling noise."""
    gaps, entries = np.diff(position), np.arange(len(position) - 1)
    window = np.exp(-0.5 * ((entries[:, None] - entries) / 3) ** 2)
    rises = gaps * ((share[1:] + share[:-1]) @ window) / (gaps @ window + 1e-12)
    return np.append(0, rises.cumsum())


def _detrended(atoms: np.ndarray, position: np.ndarray, share: np.ndarray) -> np.ndarray:
    return atoms - share @ atoms - position * (share * position[:, 0] @ atoms)


def _unit(atoms: np.ndarray, share: np.ndarray, together: bool = False) -> np.ndarray:
    """Centred, and with unit variance each or together."""
    atoms = atoms - share @ atoms
    variance = share @ atoms**2
    return atoms / np.sqrt((variance.sum() if together else variance) + 1e-10)
