"""What the training rows showed about each term, since a model keeps no rows."""

from dataclasses import dataclass, replace

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.model.histograms import Histogram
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
    actual: np.ndarray | None = None
    """The weighted mean outcome, or 0 where there is no weight. Only with one score."""
    edges: np.ndarray | None = None
    between: np.ndarray | None = None
    """With `edges`, the parts of `histogram`."""

    @property
    def histogram(self) -> Histogram | None:
        """Of a main's numbers, special codes and missing aside. Older model files have none."""
        if self.edges is None or self.between is None:
            return None
        return Histogram(self.edges, self.between)


def profile_terms(
    tables: Tables,
    values: np.ndarray,
    score: np.ndarray,
    weight: np.ndarray,
    exposure: np.ndarray | None = None,
    outcome: np.ndarray | None = None,
) -> tuple[Profile, ...]:
    """Profiles from the training rows and their (rows, scores) score, offset aside."""
    weight = weight / weight.sum()
    deviation = score - weight @ score
    mains = [
        _profile_main(main, column, deviation, weight, exposure, outcome)
        for main, column in zip(tables.mains, values.T, strict=True)
    ]
    pairs = [_profile_pair(pair, values, weight, exposure, outcome) for pair in tables.pairs]
    return (*mains, *pairs)


def importance(term_score: np.ndarray, share: np.ndarray) -> float:
    return float((share @ np.abs(term_score)).mean())


def _profile_main(
    main: Main,
    column: np.ndarray,
    deviation: np.ndarray,
    weight: np.ndarray,
    exposure: np.ndarray | None,
    outcome: np.ndarray | None,
) -> Profile:
    rows = bin_rows(column[:, None], [main.axis])
    term, share = rows.look_up(0, main.values), rows.totals(0, weight)
    others = weight[:, None] * (deviation - term)
    means = np.column_stack([_mean(rows.totals(0, each), share) for each in others.T])
    if (n_knots := len(main.axis.knots)) > 2:
        means[:n_knots] = _smooth(means[:n_knots], share[:n_knots], len(rows))
    profile = Profile(
        rows.counts(0),
        share,
        main.values + means,
        importance(term, weight),
        None if exposure is None else rows.counts(0, exposure),
        None if outcome is None else _mean(rows.totals(0, weight * outcome), share),
    )
    if not n_knots:
        return profile
    is_ordinary = (rows.entry[:, 0] < n_knots) & np.isfinite(column)
    histogram = Histogram.of(column[is_ordinary], weight[is_ordinary])
    return replace(profile, edges=histogram.edges, between=histogram.shares)


def _profile_pair(
    pair: Pair,
    values: np.ndarray,
    weight: np.ndarray,
    exposure: np.ndarray | None,
    outcome: np.ndarray | None,
) -> Profile:
    cells = pair.cells(values)

    def totals(amounts: np.ndarray) -> np.ndarray:
        return (cells.design.T @ amounts).reshape(cells.shape)

    share = totals(weight)
    return Profile(
        cells.counts(),
        share,
        None,
        importance(cells.design @ pair.flat, weight),
        None if exposure is None else cells.counts(exposure),
        None if outcome is None else _mean(totals(weight * outcome), share),
    )


def _mean(totals: np.ndarray, share: np.ndarray) -> np.ndarray:
    return totals / np.maximum(share, 1e-300)


def _smooth(means: np.ndarray, share: np.ndarray, n_rows: int) -> np.ndarray:
    """Local lines over the knots' ranks, since one knot may stand for very few rows."""
    rank = share.cumsum() - share / 2
    distance = (rank - rank[:, None]) / (0.35 * n_rows**-0.2)
    kernel = (share + 1e-12) * np.exp(-0.5 * distance**2)
    kernel /= kernel.sum(axis=1, keepdims=True)
    centre = (kernel * distance).sum(axis=1, keepdims=True)
    spread = (kernel * (distance - centre) ** 2).sum(axis=1, keepdims=True) + 0.01
    return (kernel * (1 - centre * (distance - centre) / spread)) @ means
