"""Laying a feature's entries along one side of a plot."""

import textwrap
from dataclasses import dataclass

import numpy as np
from matplotlib.axis import Axis as Side
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, MaxNLocator

from glassformer.analysis import labels
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.entries import shown_entries
from glassformer.data.schema.feature import Feature
from glassformer.plots import style

_MOST_LEVELS, _LETTERS_ACROSS = 20, 42
_SECONDS_A_DAY = 86_400
_LARGEST_DRAWN = 1e150
_APART = 0.15
# A tail is cut off if it holds under this share of rows and would squash the rest to a sliver.
_TAIL_SHARE, _LONGEST_TAIL = 0.02, 3.0


@dataclass(frozen=True, eq=False)
class Ruler:
    """The `knots` lie to scale at `x`. The `points` are entries that stand alone, at `places`.

    Levels are points. So are special codes and missing, which stand beyond the last knot.
    """

    feature: Feature
    knots: slice
    x: np.ndarray
    points: np.ndarray
    places: np.ndarray
    point_values: np.ndarray
    note: str
    steps: bool

    @classmethod
    def of(cls, feature: Feature, axis: Axis, rows: np.ndarray) -> "Ruler":
        """`rows` holds each entry's count, which decides what is cut."""
        entries, inner = shown_entries(feature, axis)
        n_knots = len(axis.knots)
        unit = 1 if feature.kind == "number" else _SECONDS_A_DAY
        x = axis.knots.clip(-_LARGEST_DRAWN, _LARGEST_DRAWN) / unit
        if n_knots <= 2 or x[0] == x[-1]:
            commonest = np.argsort(-rows[entries], kind="stable")[:_MOST_LEVELS]
            shown = np.union1d(commonest, entries[np.isnan(inner)])
            note = "" if len(shown) == len(entries) else f" ({len(shown)} of {len(entries)} levels)"
            places, steps = np.arange(len(shown)), axis.steps and n_knots > 1
            return cls(feature, slice(0), x[:0], shown, places, inner[shown], note, steps)
        kept = _without_long_tails(x, rows[:n_knots])
        x, points = x[kept], entries[n_knots:]
        places = x[-1] + (x[-1] - x[0]) * _APART * np.arange(1, len(points) + 1)
        note = (" (days)" if feature.kind == "duration" else "") + _tail_note(feature, axis, kept)
        return cls(feature, kept, x, points, places, inner[points], note, axis.steps)

    @property
    def is_scale(self) -> bool:
        return len(self.x) > 0

    @property
    def spacing(self) -> float:
        """The distance from one point to the next."""
        return _APART * (self.x[-1] - self.x[0]) if self.is_scale else 1.0

    @property
    def end(self) -> float:
        """Where a scale stops. The last step needs some width of its own."""
        return self.x[-1] + self.steps * self.spacing / 2

    def title(self, longest: int = 40) -> str:
        return style.plain(self.feature.name, longest) + self.note

    def mark(self, side: Side, longest: int = 28, letters: int = _LETTERS_ACROSS) -> None:
        """Put ticks on a side that has room for so many letters."""
        names = [labels.value_label(self.feature, value, longest) for value in self.point_values]
        if self.steps and not self.is_scale:
            names[:2] = [f"under {names[1]}", f"from {names[1]}"]
        is_across = side.axis_name == "x"  # type: ignore[attr-defined]
        if self.is_scale:
            self._mark_scale(side)
            turn = 90 * (is_across and len(names) > 1)
            side.set_ticks(self.places, names, minor=True, rotation=turn, fontsize=8)
        elif is_across:
            _mark_levels_across(side, names, letters // len(names))
        else:
            side.set_ticks(self.places, [style.literal(name) for name in names])

    def _mark_scale(self, side: Side) -> None:
        """Ticks only where there is data, which leaves room for the points beside it."""
        low, high = self.x[0], self.x[-1]
        side.set_view_interval(low, high, ignore=True)
        if self.feature.kind == "date":
            locator = AutoDateLocator(minticks=3, maxticks=7)
            side.set_major_locator(locator)
            side.set_major_formatter(ConciseDateFormatter(locator))
        else:
            is_whole = np.array_equal(self.x, self.x.round())
            side.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=is_whole))
            side.set_major_formatter(
                FuncFormatter(lambda x, _: f"{x:{',' if abs(x) >= 1e4 else ''}.10g}")
            )
        side.set_ticks([tick for tick in side.get_majorticklocs() if low <= tick <= high])


def _mark_levels_across(side: Side, names: list[str], room: int) -> None:
    """Wrapped where every word fits under its level, and slanted where not."""
    if room and all(len(word) <= room for name in names for word in name.split()):
        side.set_ticks(range(len(names)), [style.literal(textwrap.fill(n, room)) for n in names])
    else:
        slant = {"rotation": 45 if room > 2 else 60, "ha": "right", "rotation_mode": "anchor"}
        side.set_ticks(range(len(names)), [style.literal(n) for n in names], minor=False, **slant)


def _without_long_tails(knots: np.ndarray, rows: np.ndarray) -> slice:
    cumulative = rows.cumsum() / max(rows.sum(), 1)
    first, last = cumulative.searchsorted([_TAIL_SHARE, 1 - _TAIL_SHARE]).clip(0, len(knots) - 1)
    reach = _LONGEST_TAIL * (knots[last] - knots[first])
    if reach == 0:
        return slice(0, len(knots))
    return slice(
        knots.searchsorted(knots[first] - reach), knots.searchsorted(knots[last] + reach, "right")
    )


def _tail_note(feature: Feature, axis: Axis, kept: slice) -> str:
    if len(axis.knots[kept]) == len(axis.knots):
        return ""
    low, high = (labels.value_label(feature, value) for value in axis.knots[[0, -1]])
    return f"\n(tail cut: spans {low} to {high})"
