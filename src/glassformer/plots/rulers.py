"""Plot axes for a feature's entries, for figures and for the report alike."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glassformer.analysis import labels
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.entries import shown_entries
from glassformer.data.schema.feature import Feature

MOST_NAMED = 60
_SECONDS_A_DAY = 86_400
_LARGEST_DRAWN = 1e150
_APART = 0.15
_N_BARS, _MOST_UNEVEN_VALUES, _MOST_SPARSE_VALUES = 40, 7, 12
# A tail is cut off if it holds under this share of rows and would squash the rest to a sliver.
_TAIL_SHARE, _LONGEST_TAIL = 0.02, 3.0


@dataclass(frozen=True, eq=False)
class Ruler:
    """The `knots` lie to scale at `x`. The `points` are entries that stand alone, at `places`.

    Levels are points. So are special codes and missing, which stand beyond the last knot.
    """

    feature: Feature
    names: list[str]
    """Of every entry, drawn or not."""
    rows: np.ndarray
    knots: np.ndarray
    x: np.ndarray
    points: np.ndarray
    steps: bool = False
    note: str = ""
    period: float | None = None

    @classmethod
    def of(cls, feature: Feature, axis: Axis, rows: np.ndarray) -> "Ruler":
        """`rows` holds each entry's count, which decides what is cut."""
        entries, names = shown_entries(feature, axis)[0], labels.entry_labels(feature, axis)
        if feature.transform == "hour":  # levels, but read best as steps round the clock
            hours, others = np.split(entries, [axis.n_levels])
            return cls(feature, names, rows, hours, 1.0 * hours, others, True, period=len(hours))
        n_knots, unit = len(axis.knots), 1 if feature.kind == "number" else _SECONDS_A_DAY
        x = axis.knots.clip(-_LARGEST_DRAWN, _LARGEST_DRAWN) / unit
        as_points = cls(feature, names, rows, entries[:0], x[:0], entries)
        if n_knots <= 2 or x[0] == x[-1]:
            return as_points
        kept = np.arange(n_knots) if feature.period else _without_long_tails(x, rows[:n_knots])
        note = " (days)" if feature.kind == "duration" else ""
        if len(kept) < n_knots:
            if axis.steps:  # each step is a band that someone must sign, so none is left out
                return as_points
            note += f"\n(tail cut: spans {names[0]} to {names[n_knots - 1]})"
        others = entries[n_knots:]
        return cls(feature, names, rows, kept, x[kept], others, axis.steps, note, feature.period)

    def ranked(self, effect: np.ndarray, most: int | None = None) -> "Ruler":
        """Levels too many to name go in order of effect, unless they have an order of their own.

        Past `most`, the rarest are left out.
        """
        if not self.is_crowded:
            return self
        points = np.sort(np.argsort(-self.rows[self.points], kind="stable")[:most])
        count = f"{len(self.points):,} {'levels' if self.feature.kind == 'levels' else 'values'}"
        if len(points) < len(self.points):
            count = f"the commonest {len(points):,} of {count}"
        if self.feature.kind == "levels" and not self.feature.ordered:
            points, count = points[effect[points].argsort(kind="stable")], f"{count}, by effect"
        return replace(self, points=points, note=f" ({count})")

    @property
    def is_scale(self) -> bool:
        return len(self.x) > 0

    @property
    def is_crowded(self) -> bool:
        return not self.is_scale and len(self.points) > MOST_NAMED

    @property
    def drawn(self) -> np.ndarray:
        """The entries that are in view, in order."""
        return np.append(self.knots, self.points)

    @property
    def point_names(self) -> list[str]:
        return [self.names[point] for point in self.points]

    @property
    def spacing(self) -> float:
        """The distance from one point to the next."""
        return _APART * (self.x[-1] - self.x[0]) if self.is_scale else 1.0

    @property
    def end(self) -> float:
        """Where a scale stops. The last step needs some width of its own."""
        if self.period:
            return max(self.x[-1], self.period)
        return self.x[-1] + self.steps * self.spacing

    @cached_property
    def places(self) -> np.ndarray:
        first = self.end + 0.8 * self.spacing if self.is_scale else 0.0
        return first + self.spacing * np.arange(len(self.points))

    @cached_property
    def borders(self) -> np.ndarray:
        """Around each drawn entry, the stretch that is nearest to it or on its step."""
        ends = self.places + self.spacing / 2
        if not self.is_scale:
            return np.append(-0.5, ends)
        inner = self.x[1:] if self.steps else self.x[1:] / 2 + self.x[:-1] / 2
        return np.concatenate([self.x[:1], inner, [self.end], ends])

    @property
    def centres(self) -> np.ndarray:
        """Where each drawn entry is marked."""
        borders = self.borders[: len(self.x) + 1]
        return np.append(borders[1:] / 2 + borders[:-1] / 2 if self.steps else self.x, self.places)

    @property
    def span(self) -> tuple[float, float]:
        """The view, with a margin at each end of a scale."""
        margin = (self.end - self.x[0]) / _N_BARS if self.is_scale else 0.0
        return self.borders[0] - margin, self.borders[-1] + margin * (not len(self.points))

    @property
    def path(self) -> tuple[np.ndarray, np.ndarray]:
        """The corners of a curve: where each lies, and the entry that gives its height."""
        if self.steps:
            return np.append(self.x, self.end).repeat(2)[1:-1], self.knots.repeat(2)
        return self.x, self.knots

    @property
    def volume(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Bars' centres, widths and heights. Every height is a count of rows, on one scale."""
        counts = self.rows[self.points]
        if not self.is_scale:
            return self.places, np.full(len(counts), 0.7), counts
        centres, widths, within = self._scale_volume()
        widths = np.append(widths, np.full(len(counts), min(np.median(widths), self.spacing / 2)))
        return np.append(centres, self.places), widths, np.append(within, counts)

    def _scale_volume(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A bar for each step or each of a few values; otherwise a histogram."""
        rows, borders = self.rows[self.knots], self.borders[: len(self.x) + 1]
        width = (self.end - self.x[0]) / _N_BARS
        if self.steps:
            return self.centres[: len(rows)], 0.92 * np.diff(borders), rows
        # Knots that are many and uneven are quantiles, whose counts say nothing of the density.
        gaps = np.diff(self.x)
        is_lattice = gaps.min() > 0.99 * max(np.median(gaps), width / 2)
        is_lattice &= len(rows) <= _MOST_SPARSE_VALUES or gaps.max() < 2.01 * gaps.min()
        if is_lattice or len(rows) <= _MOST_UNEVEN_VALUES:
            return self.x, np.full(len(rows), np.clip(gaps.min(), width / 2, 2 * width)), rows
        edges = np.linspace(self.x[0], self.end, _N_BARS + 1)
        counts = np.diff(np.interp(edges, borders, np.append(0, rows.cumsum())))
        return edges[1:] - width / 2, np.full(_N_BARS, width), counts


def _without_long_tails(knots: np.ndarray, rows: np.ndarray) -> np.ndarray:
    cumulative = rows.cumsum() / max(rows.sum(), 1)
    first, last = cumulative.searchsorted([_TAIL_SHARE, 1 - _TAIL_SHARE]).clip(0, len(knots) - 1)
    # A knot inside a thin tail counts rows from far around, so the middle ends where those begin.
    is_wide = last - first > 1
    low = knots[first : first + 1 + (is_wide and first > 0)].mean()
    high = knots[last - (is_wide and last < len(knots) - 1) : last + 1].mean()
    reach = _LONGEST_TAIL * (high - low) or np.inf
    return np.flatnonzero((knots >= low - reach) & (knots <= high + reach))
