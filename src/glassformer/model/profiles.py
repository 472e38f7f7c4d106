"""What the training rows showed about each term, since a model keeps no rows."""

from dataclasses import dataclass, replace

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.sample import Sample
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.data.privacy.round_figures import RoundFigures
from glassformer.data.privacy.thin_entries import discreet_means
from glassformer.families.base import Family
from glassformer.model.histograms import Histogram
from glassformer.model.tables import Main, Pair, Table, Tables
from glassformer.model.typical_scores import TypicalScores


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
    """The weighted mean outcome, or 0 where there is no weight. Only with one score.

    An entry of a few rows has the mean of more: see `discreet_means`.
    """
    edges: np.ndarray | None = None
    between: np.ndarray | None = None
    """With `edges`, the parts of `histogram`."""
    to_typical: np.ndarray | None = None
    """(entries, 2): from intercept plus `marginal` to an entry's `TypicalScores`.

    Only for a main with one score. None counts as zero.
    """
    typical_shares: np.ndarray | None = None
    """With `to_typical`, how the entry's weight is split between the two."""

    @property
    def histogram(self) -> Histogram | None:
        """Of a main's numbers, special codes and missing aside. Older model files have none."""
        if self.edges is None or self.between is None:
            return None
        return Histogram(self.edges, self.between)

    def with_typical_of(self, earlier: "Profile") -> "Profile":
        """For a term that changed while its entries' predictions did not."""
        if self.marginal is None or earlier.marginal is None or earlier.to_typical is None:
            return self
        return replace(self, to_typical=earlier.to_typical + earlier.marginal - self.marginal)


def profile_terms(
    tables: Tables, family: Family, sample: Sample, score: np.ndarray
) -> tuple[Profile, ...]:
    """Profiles from the training rows and their (rows, scores) score, offset aside."""
    values, target, whole = sample.values, sample.target, sample.base + score
    weight, exposure = target.weight / target.weight.sum(), target.exposure
    outcome = typical = None
    if family.n_scores == 1:
        outcome = family.outcome(target.value, whole)[0]
        typical = TypicalScores(family, whole, weight, float(tables.intercept[0]))
    deviation = score - weight @ score
    mains = [
        _profile_main(main, column, deviation, weight, exposure, outcome, typical)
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
    typical: TypicalScores | None,
) -> Profile:
    rows = bin_rows(column[:, None], [main.axis])
    term, share = rows.look_up(0, main.values), rows.totals(0, weight)
    others = weight[:, None] * (deviation - term)
    means = np.column_stack([_mean(rows.totals(0, each), share) for each in others.T])
    if (n_knots := len(main.axis.knots)) > 2:
        means[:n_knots] = _smooth(means[:n_knots], share[:n_knots], len(rows))
    counts = rows.counts(0)
    profile = Profile(
        counts,
        share,
        main.values + means,
        importance(term, weight),
        None if exposure is None else rows.counts(0, exposure),
        None if outcome is None else _actual(main, rows.totals(0, weight * outcome), share, counts),
    )
    if typical is not None:
        scores, shares = typical.by_entry(rows, share)
        gaps = scores - main.values - means
        # Beside a mean that is not smoothed, a thin entry's gap would be its rows' offset.
        is_thin = (counts < ROWS_FOR_ACTUAL) & (np.arange(len(gaps)) >= n_knots * (n_knots > 2))
        gaps[is_thin], shares[is_thin] = share @ (shares * gaps).sum(axis=1), 0.5
        profile = replace(profile, to_typical=gaps, typical_shares=shares)
    if not n_knots:
        return profile
    is_ordinary = (rows.entry[:, 0] < n_knots) & np.isfinite(column)
    histogram = _round_histogram(main.axis, column[is_ordinary], weight[is_ordinary])
    return replace(profile, edges=histogram.edges, between=histogram.shares)


def _round_histogram(axis: Axis, numbers: np.ndarray, weight: np.ndarray) -> Histogram:
    """Its ends and cuts are round figures. A cut keeps off a shared value."""
    exact = Histogram.of(numbers, weight)
    if not len(numbers):
        return exact
    figures = RoundFigures.of(axis.kind, numbers)
    above = figures.distinct.searchsorted(exact.edges[1:-1]).clip(min=1)
    low, high = figures.between(figures.distinct[above - 1], figures.distinct[above])
    (least, most), cuts = (
        figures.span(),
        np.unique(np.where(figures.are_shared(high), low / 2 + high / 2, high)),
    )
    shares = np.bincount(cuts.searchsorted(numbers, "right"), weight, len(cuts) + 1)
    return Histogram(np.array([least, *cuts.clip(least, most), most]), shares)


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

    share, counts = totals(weight), cells.counts()
    return Profile(
        counts,
        share,
        None,
        importance(cells.design @ pair.flat, weight),
        None if exposure is None else cells.counts(exposure),
        None if outcome is None else _actual(pair, totals(weight * outcome), share, counts),
    )


def _actual(table: Table, totals: np.ndarray, share: np.ndarray, rows: np.ndarray) -> np.ndarray:
    bands = [_bands(axis, np.moveaxis(table.values, k, 0)) for k, axis in enumerate(table.axes)]
    return discreet_means(totals, share, rows, bands)


def _bands(axis: Axis, values: np.ndarray) -> np.ndarray:
    """A number for each entry. Levels of equal effect share one, as they do a row of a card."""
    bands, effects = np.arange(axis.size), values.reshape(axis.size, -1)[: axis.n_levels]
    if axis.ordered:
        bands[1 : axis.n_levels] = np.diff(effects, axis=0).any(axis=1).cumsum()
    elif axis.n_levels:
        bands[: axis.n_levels] = np.unique(effects, axis=0, return_inverse=True)[1].ravel()
    return bands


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
