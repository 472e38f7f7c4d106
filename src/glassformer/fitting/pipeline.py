"""What every fit does around its method: direct mains, balance, profiles and validation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import split_by_content
from glassformer.families.base import Family
from glassformer.families.measures import measure_held_out
from glassformer.families.objective import deviation
from glassformer.fitting.bypass import Bypass, fit_bypass, refit_bypass
from glassformer.methods.draft import Draft, Fold, Method
from glassformer.model.model import Estimate
from glassformer.model.profiles import profile_terms
from glassformer.model.tables import Tables
from glassformer.smoothing.linear import fit_linear
from glassformer.smoothing.structure import Structure


class Fitted(NamedTuple):
    estimate: Estimate
    score: np.ndarray
    folds: Sequence[Fold]


def fit_with(
    method: Method, sample: Sample, family: Family, structure: Structure, most_features: int | None
) -> Fitted:
    bypass = fit_bypass(sample, family, structure, most_features)
    settled = np.zeros((len(sample), family.n_scores)) + bypass.score(sample.values)
    if not bypass.others:
        draft = _intercept_only(bypass, sample, family)
    else:
        inner = sample.select(bypass.others, settled) if bypass.mains else sample
        draft = method(inner, structure.select(bypass.others))
    shift = balance(family, sample, settled + draft.score)
    tables, score = _merge(bypass, draft.tables, shift), settled + draft.score + shift

    share = draft.remainder_share
    if bypass.mains and share:
        ratio = deviation(draft.score, sample.weight) / deviation(score, sample.weight)
        share = min(share * ratio**2, 1.0)
    profiles = profile_terms(tables, sample.values, score, sample.weight, sample.exposure)
    remainder = None if draft.remainder is None else draft.remainder(bypass.others)
    folds = []
    for split, part in draft.folds:
        unseen = refit_bypass(bypass, sample.take(split.train), family, structure)
        folds.append(Fold(split, part + shift + unseen.score(sample.values)))
    return Fitted(Estimate(tables, profiles, remainder, share), score, folds)


def balance(family: Family, sample: Sample, score: np.ndarray) -> np.ndarray:
    """What to add to a score so that the predicted total is the actual one."""
    return family.balance(sample.target, sample.weight, score + sample.offset[:, None])


def validate(
    family: Family, sample: Sample, folds: Sequence[Fold]
) -> tuple[dict[str, float], dict[str, float]]:
    """The measures on the trials' held-out rows, and a linear model's on the same splits."""
    if not folds:
        return {}, {}
    own = [(split.held_out, score[split.held_out]) for split, score in folds]
    linear = [
        (held_out, fit_linear(sample.take(train), family).score(sample.values[held_out]))
        for (train, held_out), _ in folds
    ]
    return measure_held_out(family, sample, own), measure_held_out(family, sample, linear)


def _intercept_only(bypass: Bypass, sample: Sample, family: Family) -> Draft:
    """With every feature monotone no method runs, but the direct mains still need a trial."""
    rows = bin_rows(sample.values, [bypass.mains[j].axis for j in sorted(bypass.mains)])
    split = split_by_content(sample, rows, stratify=family.has_classes)
    nothing = np.zeros((len(sample), family.n_scores))
    return Draft(Tables(nothing[0], ()), nothing, [Fold(split, nothing)] if split else [])


def _merge(bypass: Bypass, inner: Tables, shift: np.ndarray) -> Tables:
    mains = bypass.mains | dict(zip(bypass.others, inner.mains, strict=True))
    pairs = tuple(
        replace(pair, features=(bypass.others[pair.features[0]], bypass.others[pair.features[1]]))
        for pair in inner.pairs
    )
    return Tables(inner.intercept + shift, tuple(mains[j] for j in sorted(mains)), pairs)
