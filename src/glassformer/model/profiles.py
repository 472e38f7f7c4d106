"""What the training rows showed about each term, since a model keeps no rows."""

from dataclasses import dataclass

import numpy as np

from glassformer.data.grid.binning import BinnedRows, bin_rows
from glassformer.model.tables import Main, Pair, Tables


@dataclass(frozen=True, eq=False)
class Profile:
    """The arrays are by entry for a main, and on the grid of cells for a pair."""

    rows: np.ndarray
    """How many lie nearest."""
    share: np.ndarray
    """The share of the weight. The term's mean under these is zero."""
    marginal: np.ndarray | None
    """A main's (entries, scores) mean score given each entry, less the overall mean."""
    importance: float
    """The weighted mean of the term's absolute value."""
    exposure: np.ndarray | None = None
    """The exposure of the nearest rows, if the model has one."""


def profile_terms(
    tables: Tables,
    values: np.ndarray,
    score: np.ndarray,
    weight: np.ndarray,
    exposure: np.ndarray | None = None,
) -> tuple[Profile, ...]:
    """Profiles from the training rows and their (rows, scores) score, offset aside."""
    weight = weight / weight.sum()
    deviation = score - weight @ score
    mains = [
        _profile_main(main, bin_rows(column[:, None], [main.axis]), deviation, weight, exposure)
        for main, column in zip(tables.mains, values.T, strict=True)
    ]
    return (*mains, *(_profile_pair(pair, values, weight, exposure) for pair in tables.pairs))


def importance(term_score: np.ndarray, share: np.ndarray) -> float:
    return float((share @ np.abs(term_score)).mean())


def _profile_main(
    main: Main,
    rows: BinnedRows,
    deviation: np.ndarray,
    weight: np.ndarray,
    exposure: np.ndarray | None,
) -> Profile:
    term, share = rows.look_up(0, main.values), rows.totals(0, weight)
    others = weight[:, None] * (deviation - term)
    totals = np.column_stack([rows.totals(0, column) for column in others.T])
    means = totals / np.maximum(share, 1e-300)[:, None]
    if (n_knots := len(main.axis.knots)) > 2:
        means[:n_knots] = _smooth(means[:n_knots], share[:n_knots], len(rows))
    exposures = None if exposure is None else rows.counts(0, exposure)
    return Profile(rows.counts(0), share, main.values + means, importance(term, weight), exposures)


def _profile_pair(
    pair: Pair, values: np.ndarray, weight: np.ndarray, exposure: np.ndarray | None
) -> Profile:
    cells = pair.cells(values)
    share, term = (cells.design.T @ weight).reshape(cells.shape), cells.design @ pair.flat
    exposures = None if exposure is None else cells.counts(exposure)
    return Profile(cells.counts(), share, None, importance(term, weight), exposures)


def _smooth(means: np.ndarray, share: np.ndarray, n_rows: int) -> np.ndarray:
    """Local lines over the knots' ranks, since one knot may stand for very few rows."""
    rank = share.cumsum() - share / 2
    distance = (rank - rank[:, None]) / (0.35 * n_rows**-0.2)
    kernel = (share + 1e-12) * np.exp(-0.5 * distance**2)
    kernel /= kernel.sum(axis=1, keepdims=True)
    centre = (kernel * distance).sum(axis=1, keepdims=True)
    spread = (kernel * (distance - centre) ** 2).sum(axis=1, keepdims=True) + 0.01
    return (kernel * (1 - centre * (distance - centre) / spread)) @ means
