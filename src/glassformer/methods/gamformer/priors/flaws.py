"""What real tables have and tidy mechanisms lack: twins, thin levels, wild values, heavy tails."""

from dataclasses import replace

import numpy as np

from glassformer.data.grid.sample import Sample
from glassformer.families.regression import Gaussian, Tweedie
from glassformer.methods.gamformer.priors.draws import Rng, chance, log_integer, log_uniform
from glassformer.methods.gamformer.priors.targets import TargetKind

_MOST_LEVELS = 150


def with_flaws(rng: Rng, sample: Sample, kind: TargetKind, most_features: int) -> Sample:
    if chance(rng, 0.3):
        sample = _with_twins(rng, sample, most_features)
    if chance(rng, 0.3):
        sample = _with_thin_levels(rng, sample)
    if chance(rng, 0.3):
        sample = _with_wild_rows(rng, sample)
    if chance(rng, 0.15):
        sample = _with_wild_cells(rng, sample)
    # Wrong labels are left out: they teach too much doubt where classes are truly separate.
    if isinstance(kind.family, Gaussian | Tweedie) and chance(rng, 0.5):
        flawed = _heavy_tailed(rng, sample.target.value)
        sample = replace(sample, target=replace(sample.target, value=flawed))
    return sample


def _numbers(sample: Sample) -> np.ndarray:
    return np.flatnonzero([feature.kind == "number" for feature in sample.features])


def _with_twins(rng: Rng, sample: Sample, most_features: int) -> Sample:
    """Further columns that are nearly others: a noisy copy, a sum or a product."""
    numbers, room = _numbers(sample), most_features - len(sample.features)
    if not len(numbers) or room < 1:
        return sample
    first, second = rng.choice(numbers, (2, log_integer(rng, 1, min(len(numbers), room))))
    units = np.nanstd(sample.values, axis=0) + 1e-12
    own, other = (sample.values[:, each] / units[each] for each in (first, second))
    other = other * log_uniform(rng, 0.02, 1)
    twins = own + other if chance(rng, 0.5) else own * (1 + np.abs(other))
    twins = twins + rng.normal(0, log_uniform(rng, 0.005, 0.3), twins.shape) * chance(rng, 0.6)
    named = enumerate(first, start=len(sample.features))
    features = (*sample.features, *(replace(sample.features[j], name=k) for k, j in named))
    return replace(sample, features=features, values=np.hstack([sample.values, twins]))


def _with_thin_levels(rng: Rng, sample: Sample) -> Sample:
    """Split levels into ever rarer ones that mean the same."""
    values, features = sample.values.copy(), list(sample.features)
    for j, feature in enumerate(features):
        n_levels = len(feature.levels)
        if not 0 < n_levels <= _MOST_LEVELS // 2 or chance(rng, 0.5):
            continue
        n_parts = log_integer(rng, 2, min(_MOST_LEVELS // n_levels, 12))
        shares = np.arange(1.0, n_parts + 1) ** -rng.uniform(1, 5)
        values[:, j] += n_levels * rng.choice(n_parts, len(values), p=shares / shares.sum())
        features[j] = replace(feature, levels=tuple(range(n_levels * n_parts)))
    return replace(sample, features=tuple(features), values=values)


def _with_wild_rows(rng: Rng, sample: Sample) -> Sample:
    """A few rows are extreme in many columns at once, while their targets stay ordinary."""
    values, columns = sample.values.copy(), _numbers(sample)
    rows = np.flatnonzero(rng.random(len(values)) < log_uniform(rng, 0.001, 0.015))
    share = rng.uniform(0.1, 0.6)
    for j in columns:
        distinct = np.unique(values[~np.isnan(values[:, j]), j])
        if len(distinct) > 10:
            hit, middle = rows[rng.random(len(rows)) < share], np.median(distinct)
            ends = np.where(values[hit, j] < np.nanquantile(values[:, j], 0.15), *distinct[[0, -1]])
            values[hit, j] = middle + (ends - middle) * rng.lognormal(0, 0.4, len(hit))
    return replace(sample, values=values)


def _with_wild_cells(rng: Rng, sample: Sample) -> Sample:
    """Slips of the decimal point."""
    values, columns = sample.values.copy(), _numbers(sample)
    columns = columns[rng.random(len(columns)) < rng.uniform(0.1, 0.7)]
    is_hit = rng.random((len(values), len(columns))) < log_uniform(rng, 0.0005, 0.01)
    values[:, columns] *= np.where(is_hit, 10.0 ** rng.integers(1, 3, is_hit.shape), 1.0)
    return replace(sample, values=values)


def _heavy_tailed(rng: Rng, target: np.ndarray) -> np.ndarray:
    """A few targets lie much further out, or further in, than their features say."""
    factors = np.exp((log_uniform(rng, 0.02, 0.25) * rng.standard_t(3, len(target))).clip(-2, 2))
    origin = 0.0 if target.min() >= 0 else target.min() - 0.3 * target.std()
    return origin + (target - origin) * factors
