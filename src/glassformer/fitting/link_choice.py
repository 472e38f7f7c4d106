"""Choosing between the identity link and the log, by quick fits that meet held-out rows."""

from collections.abc import Iterator
from itertools import islice
from typing import cast

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import number
from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample, Target, at_most
from glassformer.data.grid.splits import Split, split_by_content
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.logged import logged
from glassformer.families.regression import Amounts
from glassformer.fitting.pilot import damped, piloted
from glassformer.gam.fit import Gam
from glassformer.gam.mains import ROUGHLY, start_mains
from glassformer.gam.pairs import with_pairs
from glassformer.gam.structure import Structure
from glassformer.gam.tables import as_tables

MOST_ROWS = 50_000
"""How many the choice reads. A fifth of them judge it, since scoring costs next to nothing."""

# Fewer knots would wrong the log, which needs them in the tails of skewed sizes.
_ROWS_FITTED, _KNOTS = 4000, 32
_MOST_FOLDS, _ENOUGH_HELD_OUT = 4, 5000
_ROWS_AN_OUTLIER, _FEWEST_OUTLIERS = 500, 2
_PROMISING, _CLEAR = 0.75, 2.0  # standard errors
_LEAST_GAIN = 0.01  # of the loss: less does not pay for effects that are not in the target's units


def with_log_link(family: Family, target: Target) -> Family:
    if not (level := _level(family, target)) > 0:
        what = "mean" if family.name == "gaussian" else f"{getattr(family, 'q', 0.5):g} quantile"
        raise InputError(
            f'With link="log" every prediction is positive, but the target\'s {what} is '
            f'{number(level)}. Use link="identity".'
        )
    return logged(family)


def gain_of_log(family: Family, sample: Sample, structure: Structure) -> float:
    """The share of the held-out loss that a log link saves, or zero unless that is clear.

    Further rows are held out for as long as the answer is in doubt. Pairs make up for much of a
    wrong link, and take most of the time, so they join only if the log leads without them.
    """
    sample = sample.take(at_most(MOST_ROWS, len(sample)))
    if not _level(family, sample.target) > 0 or not np.ptp(sample.target.value):
        return 0.0
    losses, is_judged = np.zeros((2, len(sample))), np.zeros(len(sample), dtype=bool)
    for split in islice(_splits(sample, family), _MOST_FOLDS):
        is_judged[split.held_out] = True
        for found in _held_out_losses(family, sample, structure, split):
            losses[:, split.held_out] = found
            gain, error = _gain(losses[:, is_judged], sample.target.take(is_judged))
            if not gain > max(_PROMISING * error, _LEAST_GAIN):
                return 0.0
        if gain > _CLEAR * error:
            return gain
        if is_judged.sum() >= _ENOUGH_HELD_OUT:
            break
    return 0.0


def _level(family: Family, target: Target) -> float:
    """The constant that fits best with the identity link."""
    return float(family.intercept(target.value, target.weight, 0 * target.weight)[0])


def _splits(sample: Sample, family: Family) -> Iterator[Split]:
    """Each holds out a fifth of the rows that none has yet. With `time` they go back in turn."""
    rows = bin_rows(sample.values, quantile_axes(sample.features, sample.values, _KNOTS))
    left = everything = np.arange(len(sample))
    while split := split_by_content(sample.take(left), rows.take(left), family.strata):
        held_out, left = left[split.held_out], left[split.train]
        train = np.setdiff1d(everything, held_out) if sample.time is None else left
        yield Split(train[at_most(_ROWS_FITTED, len(train))], held_out)


def _held_out_losses(
    family: Family, sample: Sample, structure: Structure, split: Split
) -> Iterator[np.ndarray]:
    """(2, rows) for each of the quick fits: with the identity link, and with the log."""
    train, held_out = sample.take(split.train), sample.take(split.held_out)
    unit = np.abs(sample.target.value).max()  # so that no square overflows
    judge, y = cast(Amounts, family).in_units(unit), held_out.target.value / unit
    fits = (_quick_fits(x, train, structure, held_out.values) for x in (family, logged(family)))
    for predictions in zip(*fits, strict=True):
        yield np.array([judge.loss(y, each / unit) for each in predictions])


def _quick_fits(
    family: Family, sample: Sample, structure: Structure, values: np.ndarray
) -> Iterator[np.ndarray]:
    """Predictions from coarse tables of the model's own form: mains, and then with any pairs."""
    if family.has_fitted_parameters:
        family, sample = piloted(family, sample)
    axes = structure.table_axes(quantile_axes(sample.features, sample.values, _KNOTS, tails=True))
    objective, target = EmpiricalObjective.of(family, damped(family, sample)), sample.target

    def predictions(gam: Gam) -> np.ndarray:
        tables = as_tables(gam)
        shift = family.balance(target.value, target.weight, tables.score(sample.values))
        return family.predict(tables.score(values) + shift)

    gam = start_mains(bin_rows(sample.values, axes), objective, structure).solved()
    yield predictions(gam := gam.learnt(ROUGHLY, sweeps=2))
    if structure.pairs:
        yield predictions(with_pairs(gam, structure.pairs))


def _gain(losses: np.ndarray, target: Target) -> tuple[float, float]:
    """The share of the first loss that the second saves, and its standard error over clusters.

    The largest few savings and costs are winsorised, or one odd row would hide what the rest show.
    """
    plain, log = losses * (target.weight / target.weight.max())
    saved = (plain - log) / (plain.sum() or 1.0)
    n_outliers = min(max(len(saved) // _ROWS_AN_OUTLIER, _FEWEST_OUTLIERS), len(saved) - 1)
    most = np.sort(np.abs(saved))[-1 - n_outliers]
    saved = saved.clip(-most, most)
    if target.clusters is not None:
        saved = np.bincount(np.unique(target.clusters, return_inverse=True)[1], saved)
    error = np.sqrt(len(saved)) * saved.std(ddof=1) if len(saved) > 1 else np.inf
    return float(saved.sum()), float(error)
