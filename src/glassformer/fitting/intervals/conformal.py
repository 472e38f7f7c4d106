"""Conformal prediction intervals: the quantiles of held-out errors, each over its row's noise.

A fold learns the noise from its training rows, so its held-out rows shape neither the prediction
nor the noise that they are judged by.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glassformer.common.errors import InputError
from glassformer.data.grid.sample import LARGE_ROWS, Sample, at_most
from glassformer.data.grid.splits import Split, held_out_rows
from glassformer.families.base import Family
from glassformer.families.objective import effective_weights
from glassformer.fitting.intervals.noise import Errors, fit_powers, fit_spread, mean_spread
from glassformer.fitting.intervals.trends import trend_errors
from glassformer.model.intervals import Intervals
from glassformer.model.tables import Tables

Folds = Sequence[tuple[Split, np.ndarray]]
"""Each split, and the score on all rows, offset aside, of a fit to its training rows."""

_LEVELS = np.array([*np.arange(99) / 100, 0.985, 0.99, 0.995, 0.998, 0.999])
_FEWEST_ROWS = 19  # the fewest that can vouch for a level of 0.9
_ROWS_A_ZONE, _MOST_ZONES = 200, 10
_MOST_NOISE_ROWS = 50_000
_FAR = 1e6  # in typical errors


def holds_out_enough(folds: Folds, sample: Sample, enough: int) -> bool:
    """Whether more fits are needless: these hold out enough rows, or all that others would."""
    if not folds:
        return False
    n_held_out = len(held_out_rows(folds))
    return sample.time is not None or n_held_out >= min(enough, 0.9 * len(sample))


def fit_intervals(family: Family, sample: Sample, tables: Tables, folds: Folds) -> Intervals:
    """`tables` are the model's, and lend their axes and trends."""
    is_positive, axes = family.valid_range[0] == 0, [main.axis for main in tables.mains]
    some, rows = at_most(LARGE_ROWS, len(sample)), held_out_rows(folds)
    powers = fit_powers(Errors.of(family, sample.take(some), folds[0][1][some]), is_positive)
    judged, spreads = sample.take(rows), []
    sums, counts = np.zeros((len(rows), 2)), np.zeros(len(rows))
    for (train, held_out), score in folds:
        train, at = train[at_most(_MOST_NOISE_ROWS, len(train))], rows.searchsorted(held_out)
        errors = Errors.of(family, sample.take(train), score[train])
        spreads.append(fit_spread(errors, powers, axes))
        # A row that several folds hold out is judged by their mean, as the model is their mean.
        sums[at] += np.hstack([score[held_out], spreads[-1].score(judged.values[at])])
        counts[at] += 1
    score, spread = np.hsplit(sums / counts[:, None], 2)
    errors = Errors.of(family, judged, score)
    errors = replace(errors, miss=errors.miss / np.exp(spread[:, 0] + errors.log_noise(powers)))
    ends_at_zero = is_positive and not family.has_negatives
    table = _tabulate(errors, is_zero=ends_at_zero & (errors.sample.target.value == 0))
    limits = is_positive, family.valid_range[1] == 1
    beyond = trend_errors(tables), family.has_negatives
    return Intervals(mean_spread(spreads), *powers, *table, len(rows), *limits, *beyond)


def _tabulate(errors: Errors, is_zero: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The levels, the zones' edges and the quantiles.

    Where zeros are common the interval must start at zero, and elsewhere it need not. So a zero
    counts as a far lower error than any other, and rows are zoned by their predicted total.
    """
    n_rows = effective_weights(errors.weight).sum()
    if round(n_rows) < _FEWEST_ROWS:
        raise InputError(
            f"`intervals` needs {_FEWEST_ROWS} held-out rows, and these are worth {n_rows:.0f}."
        )
    n_zones = int(np.clip(n_rows // _ROWS_A_ZONE, 1, _MOST_ZONES)) if is_zero.any() else 1
    cuts = np.quantile(errors.total, np.arange(1, n_zones) / n_zones, method="higher")
    edges = _thinned(np.unique(cuts), errors.total)
    zone = edges.searchsorted(errors.total, side="right")
    zones = [np.flatnonzero(zone == k) for k in range(len(edges) + 1)]
    weights = [effective_weights(errors.weight[rows]) for rows in zones]
    fewest = max(round(min(weight.sum() for weight in weights)), _FEWEST_ROWS)
    levels = _LEVELS[: _LEVELS.searchsorted((fewest - 1) / (fewest + 1) + 1e-9)]
    low = np.where(is_zero, -_FAR * np.abs(errors.miss).mean(), errors.miss)
    ends = (low, (1 - levels) / 2), (np.where(is_zero, 0.0, errors.miss), (1 + levels) / 2)
    quantiles = [
        [_quantiles(miss[rows], w, shares) for rows, w in zip(zones, weights, strict=True)]
        for miss, shares in ends
    ]
    return levels, edges, np.array(quantiles)


def _thinned(edges: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Tied totals can leave a zone nearly empty. It then joins the next."""
    kept, start = [], 0
    for edge, below in zip(edges, np.sort(total).searchsorted(edges), strict=True):
        if below - start >= _ROWS_A_ZONE / 2:
            kept.append(edge)
            start = below
    return np.array(kept, dtype=float)


def _quantiles(values: np.ndarray, weight: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A new value falls under the k-th smallest of n with a chance of k / (n + 1)."""
    order = values.argsort()
    ranks = weight[order].cumsum() - weight[order] / 2 + 0.5
    return np.interp(shares * (weight.sum() + 1), ranks, values[order])
