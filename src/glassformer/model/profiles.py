"""Each term's training summary: weight, rows and mean outcome by entry, and importance."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glassformer.common.parallel import map_columns
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import BinnedRows, bin_rows
from glassformer.data.grid.map_axes import flattened, surface_name
from glassformer.data.grid.sample import Sample, at_most
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL, SEVERAL_ROWS
from glassformer.data.privacy.lone_rows import tilted, without_lone_fractions
from glassformer.data.privacy.round_figures import RoundFigures
from glassformer.data.privacy.thin_cells import gathered_cells
from glassformer.data.privacy.thin_entries import discreet_means
from glassformer.families.base import Family
from glassformer.model.histograms import MOST_ROWS_SORTED, Histogram, even_cuts, weight_between
from glassformer.model.tables import Main, Pair, Table, Tables
from glassformer.model.typical_scores import TypicalScores
from glassformer.partitions.arrays import kept, summed, taken


@dataclass(frozen=True, eq=False)
class Profile:
    """The arrays are by entry for a main, and on the grid of cells for a pair."""

    rows: np.ndarray
    """How many lie nearest."""
    share: np.ndarray
    """The share of the weight. The term's mean under these is zero.

    A main shares a row between two knots, unless that would show where it lies. A pair gives it to
    the nearest cell.
    """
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
    tables: Tables,
    family: Family,
    sample: Sample,
    score: np.ndarray,
    rows: BinnedRows | None = None,
) -> tuple[Profile, ...]:
    """Profiles from the training rows and their (rows, scores) score, offset aside.

    `rows` are the sample's on the mains' axes, if they are at hand.
    """
    values, target, whole = sample.values, sample.target, sample.base + score
    weight, exposure = target.weight / target.weight.sum(), target.exposure
    outcome = typical = None
    by_row = [weight, weight[:, None] * (score - weight @ score)]
    if family.n_scores == 1:
        outcome = family.outcome(target.value, whole)[0]
        typical = TypicalScores(family, whole, weight, float(tables.intercept[0]))
        by_row += [weight * outcome, *typical.amounts]
    amounts = kept(np.column_stack(by_row))

    def profile(j: int) -> Profile:
        table, own = tables.by_term[j], slice(j, j + 1)
        if isinstance(table, Pair) and surface_name([sample.features[k] for k in table.features]):
            return _profile_surface(table, sample, weight, outcome)
        if isinstance(table, Pair):
            return _profile_pair(table, *_by_cell(table, values, weight, exposure, outcome))
        if rows is None or rows.axes[j] is not table.axis:
            binned = bin_rows(values[:, own], table.axes)
        else:
            binned = BinnedRows(table.axes, rows.entry[:, own], rows.fraction[:, own])
        if sample.features[j].surface and not table.values.any():
            # A lone row's shares in two knots would give its exact degrees.
            binned = BinnedRows(
                table.axes, binned.entry + (binned.fraction > 0.5), 0 * binned.fraction
            )
        found = _profile_main(table, binned, amounts, weight, exposure, typical)
        return _with_histogram(found, table.axis, values[:, j], binned, weight)

    return tuple(map_columns(profile, range(len(tables.by_term)), len(sample)))


def importance(term_score: np.ndarray, share: np.ndarray) -> float:
    return float((share @ np.abs(term_score)).mean())


def _profile_main(
    main: Main,
    rows: BinnedRows,
    amounts: np.ndarray,
    weight: np.ndarray,
    exposure: np.ndarray | None,
    typical: TypicalScores | None,
) -> Profile:
    """`amounts` are by row: the weight, and its products with the score's deviations and, with
    one score, with the outcome and with what `typical` needs."""
    term, exact = rows.look_up(0, main.values), rows.fraction[:, 0]
    entry, fraction = without_lone_fractions(rows.entry[:, 0], exact)
    has_moved = fraction is not exact
    rows = BinnedRows(rows.axes, entry[:, None], fraction[:, None])
    totals, own, counts, touched, size, exposures = _by_entry(rows, term, amounts, weight, exposure)
    share, deviations = totals[:, 0].copy(), totals[:, 1 : 1 + term.shape[1]]
    means = _mean(deviations - own, share[:, None])
    # A lone row's score would give its place on some other curve, or on this one.
    is_lone = touched < SEVERAL_ROWS
    if (n_knots := len(main.axis.knots)) > 2:
        shown = ~is_lone[:n_knots]
        means[:n_knots] = _smooth(
            means[:n_knots] * shown[:, None], share[:n_knots] * shown, len(rows)
        )
    profile = Profile(
        counts,
        tilted(share, main.values) if has_moved else share,
        main.values + means,
        size,
        exposures,
    )
    if typical is None:
        return profile
    scores, shares = typical.by_entry(totals[:, 3:], share)
    gaps = scores - main.values - means
    # Beside a mean that is not smoothed, a thin entry's gap would be its rows' offset.
    is_thin = (counts < ROWS_FOR_ACTUAL) & (np.arange(len(gaps)) >= n_knots * (n_knots > 2))
    gaps[is_lone] = typical.rounded(gaps[is_lone])
    gaps[is_thin], shares[is_thin] = share @ (shares * gaps).sum(axis=1), 0.5
    actual = _actual(main, totals[:, 2], share, counts)
    return replace(profile, actual=actual, to_typical=gaps, typical_shares=shares)


@summed
def _by_entry(
    rows: BinnedRows,
    term: np.ndarray,
    amounts: np.ndarray,
    weight: np.ndarray,
    exposure: np.ndarray | None,
) -> tuple:
    """The amounts, the weighted term, the nearest rows, the rows that touch each entry, the
    importance, and any exposure."""
    entry = rows.entry[:, 0]
    touching = np.append(entry, entry[rows.fraction[:, 0] > 0] + 1)
    return (
        rows.totals(0, amounts),
        rows.totals(0, weight[:, None] * term),
        rows.counts(0),
        np.bincount(touching, minlength=rows.axes[0].size),
        importance(term, weight),
        None if exposure is None else rows.counts(0, exposure),
    )


def _with_histogram(
    profile: Profile, axis: Axis, numbers: np.ndarray, rows: BinnedRows, weight: np.ndarray
) -> Profile:
    """Its ends and cuts are round figures. A cut keeps off a shared value."""
    if not len(axis.knots):
        return profile
    is_ordinary = (rows.entry[:, 0] < len(axis.knots)) & np.isfinite(numbers)
    if not (n_ordinary := np.count_nonzero(is_ordinary)):
        return replace(profile, edges=np.zeros(2), between=np.zeros(1))
    ends = (
        np.where(is_ordinary, numbers, np.inf).min(),
        np.where(is_ordinary, numbers, -np.inf).max(),
    )
    whole = numbers, weight * is_ordinary
    if n_ordinary < len(numbers) / 2:  # a sample of all rows might hold too few
        numbers, weight, is_ordinary = taken([numbers, weight, is_ordinary], is_ordinary)
    some = at_most(MOST_ROWS_SORTED, len(numbers))
    numbers, weight, is_ordinary = taken([numbers, weight, is_ordinary], some)
    numbers, weight = numbers[is_ordinary], weight[is_ordinary]
    figures = RoundFigures.of(axis.kind, numbers)
    above = figures.distinct.searchsorted(even_cuts(numbers, weight)).clip(min=1)
    low, high = figures.between(figures.distinct[above - 1], figures.distinct[above])
    cuts = np.unique(np.where(figures.are_shared(high), low / 2 + high / 2, high))
    least, most = figures.outward(np.array(ends), np.array([-1, 1]))
    edges = np.array([least, *cuts.clip(least, most), most])
    return replace(profile, edges=edges, between=weight_between(cuts, *whole))


def _by_cell(pair: Pair, values: np.ndarray, *amounts: np.ndarray | None) -> tuple:
    """By the nearest cell, since a row's shares in the four corners would give its exact place."""
    return _cell_sums(pair, *(values[:, j] for j in pair.features), *amounts)


@summed
def _cell_sums(
    pair: Pair,
    first: np.ndarray,
    second: np.ndarray,
    weight: np.ndarray,
    exposure: np.ndarray | None,
    outcome: np.ndarray | None,
) -> tuple:
    """The importance, and then each cell's rows, weight, exposure and weighted outcome."""
    cells = pair.cells_of(first, second)
    return (
        importance(cells.look_up(pair.flat), weight),
        cells.counts(),
        cells.counts(weight),
        None if exposure is None else cells.counts(exposure),
        None if outcome is None else cells.counts(weight * outcome),
    )


def _profile_pair(
    pair: Pair,
    size: float,
    counts: np.ndarray,
    share: np.ndarray,
    exposure: np.ndarray | None,
    outcome: np.ndarray | None,
) -> Profile:
    actual = None if outcome is None else _actual(pair, outcome, share, counts)
    return Profile(counts, tilted(share, pair.flat), None, size, exposure, actual)


def _profile_surface(
    pair: Pair, sample: Sample, weight: np.ndarray, outcome: np.ndarray | None
) -> Profile:
    """By gathered cells, since even a lone row's nearest cell says too much on a map."""
    size, counts, *sums = _by_cell(pair, sample.values, weight, sample.target.exposure, outcome)
    places = flattened([sample.features[j] for j in pair.features], pair.axes)
    home = gathered_cells(counts, places)

    def gathered(totals: np.ndarray | None) -> Any:
        if totals is None:
            return None
        return np.bincount(home, totals.ravel(), len(home)).reshape(totals.shape)

    return _profile_pair(
        pair, size, gathered(counts).round().astype(np.int64), *map(gathered, sums)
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
