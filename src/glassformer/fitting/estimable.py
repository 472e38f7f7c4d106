"""Refusing fixed and random effects that the rows cannot tell apart."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.names import Name
from glassformer.data.grid.sample import AMPLE_ROWS, Sample, at_most
from glassformer.data.grid.sketch import is_ordinary
from glassformer.data.schema.feature import Feature
from glassformer.families.base import Family
from glassformer.families.survival.risk_sets import stratum_codes
from glassformer.partitions.arrays import by_block, partitions_of

# Of a column's sum of squares. Less than this is lost to rounding in the normal equations.
_LEAST_SHARE_LEFT = 1e-10
_LEAST_LOADING = 1e-4


class _Block(NamedTuple):
    """A column's part of a GLM's design."""

    name: Name
    design: sparse.csc_array
    is_wanted: np.ndarray
    """False for the columns of missing values and special codes, which may well coincide."""


def require_estimable(sample: Sample, family: Family, strata: Name | None) -> None:
    if not any(feature.role in ("fixed", "random") for feature in sample.features):
        return
    sample = _telling_rows(sample) if partitions_of(sample.values) else sample
    columns = list(zip(sample.features, sample.values.T, strict=True))
    fixed = [(feature, column) for feature, column in columns if feature.role == "fixed"]
    random = {feature.name: _codes(x) for feature, x in columns if feature.role == "random"}
    blocks = [_block(feature, column) for feature, column in fixed]
    factors = {feature.name: _codes(x) for feature, x in fixed if feature.kind == "levels"}
    if strata is not None and (fixed or random):
        factors[strata] = codes = _codes(stratum_codes(sample.target.value))
        design = _indicators(codes)[:, 1:]
        blocks.append(_Block(strata, design, np.zeros(design.shape[1], bool)))
    for name, codes in random.items():
        _check_groups(name, codes, family, factors, strata)
    for (first, codes), (second, others) in permutations(random.items(), 2):
        if codes.max() == others.max() and _lies_within(codes, others):
            raise InputError(
                f"The random columns {quote(first)} and {quote(second)} group the rows alike, so "
                "their variances cannot be told apart. Drop one."
            )
    if not fixed or not (names := _collinear(blocks)):
        return
    if strata not in names:
        raise InputError(
            f"The columns {listing(names, 12)} are collinear: one follows from the others, so "
            "their fixed effects cannot be told apart. Take one out of `fixed`, or drop it."
        )
    names.remove(strata)
    subject, which = "it is", "it"
    if len(names) > 1:
        subject, which = "a combination of them is", "one"
    raise InputError(
        f"{listing(names, 12)} cannot be fixed: {subject} constant within each stratum of "
        f"{quote(strata)}, and rows are compared only within strata. Take {which} out of `fixed`, "
        "or fit without `strata`."
    )


def _telling_rows(sample: Sample) -> Sample:
    """In memory: a sample of the rows, and others that hold each fixed level, code and extreme."""
    some = sample.take(at_most(AMPLE_ROWS, len(sample)))
    others = by_block(_witnesses, sample.features, sample.values)
    return replace(some, values=np.vstack([some.values, *others]))


def _witnesses(features: tuple[Feature, ...], values: np.ndarray) -> np.ndarray:
    rows = []
    for feature, column in zip(features, values.T, strict=True):
        if feature.role == "fixed":
            is_number = is_ordinary(column, feature.special) & (feature.kind != "levels")
            rows += [*np.unique(np.where(is_number, np.inf, column), return_index=True)[1]]
            rows += [np.where(is_number, way * column, np.inf).argmin() for way in (1, -1)]
    return values[np.unique(rows)]


def _check_groups(
    name: Name,
    codes: np.ndarray,
    family: Family,
    factors: dict[Name, np.ndarray],
    strata: Name | None,
) -> None:
    refusal = f"{quote(name)} cannot be random"
    if codes.max() == 0:
        raise InputError(f"{refusal}: it has only one level, which shows no variance.")
    if not family.has_known_dispersion and codes.max() + 1 == len(codes):
        raise InputError(
            f"{refusal}: each of its levels has one row, so its variance cannot be told from the "
            "rows' own noise, which the fit measures anyway. Drop it."
        )
    for other, levels in factors.items():
        if _lies_within(levels, codes):
            way_out = "fit without `strata`" if other == strata else "make both random"
            raise InputError(
                f"{refusal}: it follows from {quote(other)}, whose levels leave it no variance. "
                f"Drop {quote(name)}, or {way_out}."
            )


def _codes(column: np.ndarray) -> np.ndarray:
    return np.unique(column, return_inverse=True)[1]


def _lies_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether the rows of each inner level share one outer level."""
    of_level = np.zeros(inner.max() + 1, int)
    of_level[inner] = outer
    return bool((of_level[inner] == outer).all())


def _indicators(codes: np.ndarray) -> sparse.csc_array:
    return sparse.csc_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))


def _block(feature: Feature, column: np.ndarray) -> _Block:
    is_apart = np.isnan(column) | np.isin(column, feature.special)
    if not len(values := column[~is_apart]) or values.min() == values.max():
        raise InputError(
            f"{quote(feature.name)} cannot be fixed: it has only one value, so it shows no effect."
        )
    if feature.kind == "levels":
        design = _indicators(_codes(column))[:, 1:]
        n_wanted = design.shape[1] - is_apart.any()
    else:
        halves, line, n_wanted = values / 2, np.zeros(len(column)), 1
        line[~is_apart] = (halves - halves.min()) / np.ptp(halves)
        line[~is_apart] -= line[~is_apart].mean()
        apart = _indicators(_codes(np.where(is_apart, column, -np.inf)))[:, 1:]
        design = sparse.hstack([sparse.csc_array(line[:, None]), apart], format="csc")
    return _Block(feature.name, design, np.arange(design.shape[1]) < n_wanted)


def _collinear(blocks: list[_Block]) -> list[Name]:
    """The columns of one linear dependence, if there is any.

    The widest block is taken out first, by its levels' means, so that it may be of any width.
    """
    widest = max(blocks, key=lambda block: block.design.shape[1])
    is_factor = bool((widest.design.data == 1).all())
    rest = [block for block in blocks if block is not widest or not is_factor]
    if not rest:
        return []
    design = sparse.hstack([block.design for block in rest], format="csc")
    level = is_factor * (widest.design @ np.arange(1, widest.design.shape[1] + 1)).astype(int)
    owner = np.repeat(np.arange(len(rest)), [block.design.shape[1] for block in rest])
    is_wanted = np.concatenate([block.is_wanted for block in rest])
    for is_involved, weights in _dependences(design, _indicators(level)):
        is_widest_too = np.ptp(design @ weights) > _LEAST_LOADING * np.abs(weights).max()
        if is_wanted[is_involved].any():
            found = {rest[k].name for k in owner[is_involved]}
            found |= {widest.name} if is_widest_too else set()
            return [block.name for block in blocks if block.name in found]
    return []


def _dependences(
    design: sparse.csc_array, levels: sparse.csc_array
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Which columns add up to a constant within each level, and with what weights."""
    products, totals = (design.T @ design).toarray(), levels.T @ design
    means = sparse.diags_array(1 / levels.sum(axis=0)) @ totals
    unit = products.diagonal() ** -0.5
    within = unit[:, None] * (products - (totals.T @ means).toarray()) * unit
    factor, order, rank, _ = linalg.lapack.dpstrf(within, tol=_LEAST_SHARE_LEFT)
    rank = rank if within.diagonal().max() > _LEAST_SHARE_LEFT else 0
    for k in range(rank, len(unit)):
        loadings = np.zeros(len(unit))
        loadings[order[:rank] - 1] = linalg.solve_triangular(factor[:rank, :rank], factor[:rank, k])
        loadings[order[k] - 1] = -1.0
        yield np.abs(loadings) > _LEAST_LOADING, loadings * unit
