"""Choosing the knots of numeric features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glassformer.common.parallel import map_columns
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.sample import at_most
from glassformer.data.grid.sketch import is_ordinary, sketch
from glassformer.data.privacy.fewest_rows import SEVERAL_ROWS
from glassformer.data.privacy.round_figures import RoundFigures
from glassformer.data.schema.feature import Feature
from glassformer.partitions.arrays import taken

_MAX_TREE_ROWS = 100_000
_MIN_LEAF_ROWS = 8
_N_STEPS = 12
# An end's line is long if it spans this share of the range between the quartile knots, which a
# normal feature's does.
_LONG_LINE = 0.7
# A value is far if the gap before it is this many times the spread of the middle values.
_FAR, _BULK_FOR_EACH_FAR_VALUE, _MOST_FAR_VALUES, _FEWEST_ROWS_FAR_OUT = 100, 5, 10, 5


def quantile_axes(
    features: Sequence[Feature], values: np.ndarray, n_knots: int = 64, *, tails: bool = False
) -> tuple[Axis, ...]:
    """An axis a feature, with at most `n_knots` knots that depend on no target or row order.

    With `tails`, an end where the rows thin out gets a few more.
    """

    def axis(j: int) -> Axis:
        return _quantile_axis(features[j], values[:, j], n_knots, tails)

    return tuple(map_columns(axis, range(len(features)), len(values)))


def step_axis(feature: Feature, column: np.ndarray) -> Axis:
    """About a dozen steps of equal counts, or one for each value if there are few."""
    axis = _quantile_axis(feature, column, _N_STEPS + 1)
    # The largest value would start a step of its own, which suits it only if it is common.
    is_rare = np.mean(column == axis.knots[-1]) < 0.1 / _N_STEPS
    drops_last = axis.ends_meet or (is_rare and len(axis.knots) > 2)
    axis = replace(axis, knots=axis.knots[:-1] if drops_last else axis.knots, steps=True)
    # A knot that was rounded may have left no row in its step.
    is_kept = np.isin(np.arange(len(axis.knots)), [0, *np.unique(axis.locate(column)[0])])
    return replace(axis, knots=axis.knots[is_kept])


def fewer_knots(axis: Axis, mass: np.ndarray, n_knots: int) -> Axis:
    """At most `n_knots` of an axis's knots, evenly spread over the mass at its entries."""
    mass = mass[: len(axis.knots)]
    if len(mass) <= n_knots:
        return axis
    return replace(axis, knots=axis.knots[_spread(mass + 1e-12, n_knots)])


def add_tree_knots(
    axes: Sequence[Axis],
    values: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    *,
    n_leaves: int,
    both_sides: bool = True,
    design_effects: np.ndarray | float = 1.0,
) -> tuple[Axis, ...]:
    """Add the splits of a one-feature tree on the (rows, scores) target to each numeric axis.

    With `both_sides` a split gives a knot on each side of it, so that a jump stays sharp.
    Otherwise it gives their midpoint. A leaf's least size grows with the feature's design effect.
    """
    rows = at_most(_MAX_TREE_ROWS, len(values))
    values, target, weight = taken([values, target, weight / weight.mean()], rows)
    refined, effects = [], np.broadcast_to(design_effects, len(axes))
    for axis, column, effect in zip(axes, values.T, effects, strict=True):
        usable = is_ordinary(column, axis.special)
        if len(axis.knots) > 1 and n_leaves > 1 and usable.any():
            sizes = n_leaves, round(_MIN_LEAF_ROWS * effect)
            gaps = _splits(column[usable], target[usable], weight[usable], *sizes)
            below, above = RoundFigures.of(axis.kind, column, axis.special).between(*gaps)
            added = np.concatenate([below, above]) if both_sides else below / 2 + above / 2
            axis = replace(axis, knots=np.union1d(axis.knots, added.clip(*axis.knots[[0, -1]])))
        refined.append(axis)
    return tuple(refined)


def bulk(distinct: np.ndarray) -> slice:
    """The sorted values, less any few at either end that lie far from all the rest."""
    halves, most = distinct / 2, len(distinct) // _BULK_FOR_EACH_FAR_VALUE
    low, high = 0, len(distinct)
    for count in range(1, min(most, _MOST_FAR_VALUES) + 1):
        spread = halves[-1 - most] - halves[most]
        if (halves[count] - halves[count - 1]) / _FAR > spread:
            low = count
        if (halves[-count] - halves[-count - 1]) / _FAR > spread:
            high = len(distinct) - count
    return slice(low, high)


def around_the_cycle(knots: np.ndarray, period: float | None) -> np.ndarray:
    return knots if period is None else np.union1d(knots % period, [0.0, period])


def _quantile_axis(feature: Feature, column: np.ndarray, n_knots: int, tails: bool = False) -> Axis:
    if feature.kind in ("levels", "empty"):
        return Axis.of(feature, np.empty(0))
    figures = sketch(feature.kind, column, feature.special)
    distinct, counts = figures.distinct, figures.counts
    if len(distinct) == 0:
        return Axis.of(feature, np.zeros(1))
    near = bulk(distinct)
    # A far value that few rows hold, such as a stray 9999, is scored as the nearest end.
    is_far_code = counts >= _FEWEST_ROWS_FAR_OUT
    is_far_code[near] = False
    knots = distinct[near]
    if len(knots) > n_knots:
        places = _spread(counts[near], n_knots)
        if tails and feature.period is None and len(places) > 2:
            places = _with_tails(places, knots / 2, counts[near])
        knots = knots[places]
    knots = np.union1d(
        figures.along(knots).clip(max=feature.period or np.inf), distinct[is_far_code]
    )
    return Axis.of(feature, around_the_cycle(knots, feature.period))


def _spread(counts: np.ndarray, n_knots: int) -> np.ndarray:
    """Positions of evenly spaced quantiles among the distinct values, both ends included."""
    # A common value, such as zero, takes one knot's share and leaves the rest to the others.
    capped = counts.astype(float)
    for _ in range(8):
        cap = capped.sum() / n_knots
        if capped.max() <= cap:
            break
        np.minimum(capped, cap, out=capped)
    cumulative = capped.cumsum()
    wanted = (np.arange(1, n_knots - 1) + 1e-6) * (cumulative[-1] / max(n_knots - 1, 1))
    return np.unique(np.concatenate([[0], cumulative.searchsorted(wanted), [len(counts) - 1]]))


def _with_tails(places: np.ndarray, halves: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """One long line to the last row would let that row tilt it for all the rows before."""
    quarter, last = len(places) // 4, len(halves) - 1
    long = _LONG_LINE * (halves[places[-1 - quarter]] - halves[places[quarter]])
    above = _tail(places[-2], halves, counts, long)
    below = _tail(last - places[1], -halves[::-1], counts[::-1], long)
    return np.union1d(places, np.array([*above, *(last - k for k in below)], dtype=int))


def _tail(place: int, halves: np.ndarray, counts: np.ndarray, long: float) -> list[int]:
    """Positions past this one, each of which leaves a third of the rows that the last one left."""
    found = []
    while halves[-1] - halves[place] > long:
        rows = counts[place + 1 :].cumsum()
        place += 1 + int(rows.searchsorted(rows[-1] * 2 // 3))
        if counts[place + 1 :].sum() < SEVERAL_ROWS:
            break
        found.append(place)
    return found


def _splits(
    column: np.ndarray, target: np.ndarray, weight: np.ndarray, n_leaves: int, leaf_rows: int
) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.tree import DecisionTreeRegressor

    # The tree sees ranks: it works in float32, which cannot tell Unix times apart.
    distinct, ranks = np.unique(column, return_inverse=True)
    tree = DecisionTreeRegressor(
        max_leaf_nodes=n_leaves, min_samples_leaf=leaf_rows, random_state=0
    )
    nodes = tree.fit(ranks[:, None], target, sample_weight=weight).tree_
    below = nodes.threshold[nodes.feature >= 0].astype(int)
    return distinct[below], distinct[below + 1]
