"""A term's table of values, as text that needs no script."""

from dataclasses import dataclass
from math import floor, log10

import numpy as np

from glassformer.analysis import labels
from glassformer.model.model import AdditiveModel
from glassformer.plots.views import View

MOST_LEVELS = 2000
_WIDEST_NAME = 20
_MOST_KNOTS_OF_A_PAIR, _MOST_CELLS_OF_A_PAIR = 12, 300


@dataclass(frozen=True)
class ValueTable:
    headings: list[str]
    """Of the columns that name a line."""
    lines: list[tuple[list[str], list[str]]]
    """Each one's names; then its effect, lower and upper limits, and training rows."""
    cells: list[int]
    """Where each line lies in the term's flattened values."""
    n_in_all: int

    @property
    def width(self) -> int:
        """In widths of a digit: room for its figures, also as ratios, and for some of each name."""
        names = zip(self.headings, *(names for names, _ in self.lines), strict=True)
        figures = zip(*(figures for _, figures in self.lines), strict=True)
        widths = [min(max(*map(len, each), 7), _WIDEST_NAME) for each in names]
        return sum(x + 2 for x in [*widths, *(max(*map(len, each), 7) for each in figures)])

    @classmethod
    def of(
        cls, model: AdditiveModel, position: int, view: View, scores: np.ndarray, most: int
    ) -> "ValueTable":
        """A long table keeps an even choice of the knots, and the commonest levels."""
        term, n_scores, decimals = model.terms[position], model.family.n_scores, n_decimals(model)
        headings = [labels.name_label(feature.name) for feature in term.features]
        names = [labels.entry_labels(*side) for side in term.sides]
        n_in_all = n_scores * int(np.prod([len(side) for side in names]))
        entries = _listed(
            model, position, [len(side) for side in names], max(most // len(scores), 4)
        )
        if n_scores > 1:
            headings.append("Class")
            names.append([labels.class_label(model, k) for k in range(n_scores)])
        cells = (entries[:, None] * n_scores + scores).ravel()
        limits = (np.nan * view.values,) * 2 if view.limits is None else view.limits
        lines = [
            (
                [side[k] for side, k in zip(names, at, strict=False)],
                [fixed(x[at], decimals) for x in (view.values, *limits)]
                + [f"{term.profile.rows[at[:-1]]:,.0f}"],
            )
            for at in zip(*np.unravel_index(cells, view.values.shape), strict=True)
        ]
        return cls(headings, lines, cells.tolist(), n_in_all)


def n_decimals(model: AdditiveModel) -> int | None:
    """Enough for three digits of the leading effect, or None if that needs exponents."""
    size = max(profile.importance for profile in model.profiles) or 1.0
    if not 1e-6 < size < 1e12:
        return None
    return max(2 - floor(log10(size)), 3 * (model.family.link.ratio is not None), 0)


def fixed(value: float, decimals: int | None) -> str:
    if np.isnan(value):
        return "–"
    return f"{value:z.3e}" if decimals is None else f"{value:z,.{decimals}f}"


def _listed(model: AdditiveModel, position: int, sizes: list[int], most: int) -> np.ndarray:
    """The flattened entries that get a line."""
    term = model.terms[position]
    rows, sides = term.profile.rows, [np.arange(size) for size in sizes]
    for k, axis in enumerate(term.table.axes):
        n_knots = len(axis.knots)
        n_kept = _MOST_KNOTS_OF_A_PAIR if term.is_pair else max(most - (sizes[k] - n_knots), 2)
        if n_knots > n_kept and not axis.steps:
            kept = np.linspace(0, n_knots - 1, n_kept).round().astype(int)
            sides[k] = np.append(kept, sides[k][n_knots:])
    entries = np.arange(rows.size).reshape(rows.shape)[np.ix_(*sides)].ravel()
    most = min(most, _MOST_CELLS_OF_A_PAIR) if term.is_pair else most
    return np.sort(entries[np.argsort(-rows.ravel()[entries], kind="stable")[:most]])
