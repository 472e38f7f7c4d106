"""Binning values on axes and reading tables there, for all features at once and in float64."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.export.onnx.graph import Value
from glassformer.export.spellings import step_twins
from glassformer.model.tables import Pair, Tables


class Binned(NamedTuple):
    """The (rows, axes) entries, and the (rows, axes, 1) fractions of the way to the next."""

    entry: Value
    fraction: Value


def tables_score(tables: Tables, values: Value) -> Value:
    """(rows, features) to (rows, scores)."""
    return term_values(tables, values).op("ReduceSum", [1], keepdims=0) + tables.intercept


def term_values(tables: Tables, values: Value) -> Value:
    """(rows, features) to (rows, terms, scores)."""
    binned = locate(values, [main.axis for main in tables.mains])
    terms = look_up([main.values for main in tables.mains], binned)
    if tables.pairs:
        terms = terms.op("Concat", _pair_terms(tables.pairs, values), axis=1)
    return terms


def look_up(tables: Sequence[np.ndarray], binned: Binned) -> Value:
    """(rows, axes, columns), from an (entries, columns) table an axis."""
    joined, starts = _joined(binned.entry, tables, spare_rows=1)
    return _interpolate(joined, binned.entry + starts, binned.fraction)


def locate(values: Value, axes: Sequence[Axis]) -> Binned:
    """`Axis.locate` on each column. Levels are steps at their codes."""
    knots = [
        a.knots if len(a.knots) else np.arange(max(a.n_levels, 1.0), dtype=float) for a in axes
    ]
    values = snapped(values, [step_twins(axis) for axis in axes])
    inside = values.op("Max", [k[0] for k in knots]).op("Min", [k[-1] for k in knots])
    entry = last_reached(inside, knots)
    # Halves, because the gap between two finite numbers can overflow.
    halves = [k / 2 for k in knots]
    index, graph = entry + _starts(knots), values.graph
    gaps = np.concatenate([_gaps(*each) for each in zip(halves, axes, strict=True)])
    passed = inside * 0.5 - graph.op("Gather", np.concatenate(halves), index)
    fraction = passed / graph.op("Gather", gaps, index)

    entry = entry + [0 if axis.n_ordinary else axis.unseen for axis in axes]
    for matches, entries in _set_apart(values, axes):
        entry, fraction = matches.where(entries, entry), matches.where(0.0, fraction)
    return Binned(entry, fraction.unsqueeze(2))


def last_reached(values: Value, knots: Sequence[np.ndarray]) -> Value:
    """By bisection: the last of its column's sorted knots that each value reaches, or the first."""
    depth = max(max(map(len, knots)) - 1, 1).bit_length()
    padded = np.full((len(knots), 2**depth), np.nan)
    for row, own in zip(padded, knots, strict=True):
        row[: len(own)] = own
    table = values.graph.constant(padded.ravel())
    index = starts = values.graph.constant(np.arange(len(knots)) * 2**depth)
    for power in reversed(range(depth)):
        further = index + 2**power
        index = values.op("GreaterOrEqual", table.take(further, 0)).where(further, index)
    return index - starts


def snapped(values: Value, changes: Sequence[Mapping[float, float]]) -> Value:
    """With each number that its column's changes name replaced."""
    if not any(changes):
        return values
    pairs = [np.array(sorted(each.items()) or [(np.nan, np.nan)]) for each in changes]
    index = last_reached(values, [each[:, 0] for each in pairs]) + _starts(pairs)
    old, new = (values.graph.op("Gather", side, index) for side in np.concatenate(pairs).T)
    return values.op("Equal", old).where(new, values)


def _gaps(halves: np.ndarray, axis: Axis) -> np.ndarray:
    """An infinite gap makes the fraction zero."""
    gaps = np.diff(halves, append=np.inf)
    return np.where((gaps == 0) | axis.steps | (axis.n_levels > 0), np.inf, gaps)


def _set_apart(values: Value, axes: Sequence[Axis]) -> list[tuple[Value, list[int]]]:
    """Which cells are unseen, special or missing, and the entry for that on each axis."""
    lowest = [0.0 if axis.n_levels else -np.inf for axis in axes]
    cases = [(values.op("Less", lowest), [axis.unseen for axis in axes])]
    for k in range(max(len(axis.special) for axis in axes)):
        codes = [float(axis.special[k]) if k < len(axis.special) else np.nan for axis in axes]
        cases.append((values.op("Equal", codes), [axis.n_ordinary + k for axis in axes]))
    return [*cases, (values.op("IsNaN"), [axis.missing for axis in axes])]


def _pair_terms(pairs: Sequence[Pair], values: Value) -> Value:
    """(rows, pairs, scores), by bilinear interpolation."""
    first, second = (
        locate(values.take([p.features[side] for p in pairs], 1), [p.axes[side] for p in pairs])
        for side in (0, 1)
    )
    widths = [pair.axes[1].size for pair in pairs]
    joined, starts = _joined(values, [pair.flat for pair in pairs], spare_rows=max(widths) + 1)
    cell = first.entry * widths + second.entry + starts
    near, far = (_interpolate(joined, each, second.fraction) for each in (cell, cell + widths))
    return near + (far - near) * first.fraction


def _joined(
    beside: Value, tables: Sequence[np.ndarray], spare_rows: int
) -> tuple[Value, np.ndarray]:
    """The tables end to end, and where each starts. Spare rows are read with a fraction of zero."""
    joined = np.pad(np.concatenate(tables), ((0, spare_rows), (0, 0)))
    return beside.graph.constant(joined), _starts(tables)


def _starts(parts: Sequence[np.ndarray]) -> np.ndarray:
    return np.cumsum([0, *map(len, parts[:-1])])


def _interpolate(table: Value, index: Value, fraction: Value) -> Value:
    low = table.take(index, 0)
    return low + (table.take(index + 1, 0) - low) * fraction
