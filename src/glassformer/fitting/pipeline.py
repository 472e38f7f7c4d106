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
from glassformer.fitting.bypass import Direct, fit_direct, refit_direct
from glassformer.methods.draft import Draft, Method, Trial
from glassformer.model.model import Estimate
from glassformer.model.profiles import profile_terms
from glassformer.model.tables import Tables
from glassformer.smoothing.linear import fit_linear
from glassformer.smoothing.structure import Structure


class Fitted(NamedTuple):
    estimate: Estimate
    score: np.ndarray
    trials: Sequence[Trial]


def fit_with(
    method: Method, sample: Sample, family: Family, structure: Structure, most_features: int | None
) -> Fitted:
    direct = fit_direct(sample, family, structure, most_features)
    settled = np.zeros((len(sample), family.n_scores)) + direct.score(sample.values)
    if not direct.others:
        draft = _intercept_only(direct, sample, family)
    else:
        inner = sample.select(direct.others, settled) if direct.mains else sample
        draft = method(inner, structure.select(direct.others))
    shift = balance(family, sample, settled + draft.score)
    tables, score = _merge(direct, draft.tables, shift), settled + draft.score + shift

    share = draft.remainder_share
    if direct.mains and share:
        ratio = deviation(draft.score, sample.weight) / deviation(score, sample.weight)
        share = min(share * ratio**2, 1.0)
    profiles = profile_terms(tables, sample.values, score, sample.weight, sample.exposure)
    remainder = None if draft.remainder is None else draft.remainder(direct.others)
    trials = []
    for split, part in draft.trials:
        unseen = refit_direct(direct, sample.take(split.train), family, structure)
        trials.append(Trial(split, part + shift + unseen.score(sample.values)))
    return Fitted(Estimate(tables, profiles, remainder, share), score, trials)


def balance(family: Family, sample: Sample, score: np.ndarray) -> np.ndarray:
    """What to add to a score so that the predicted total is the actual one."""
    return family.balance(sample.target, sample.weight, score + sample.offset[:, None])


def validate(
    family: Family, sample: Sample, trials: Sequence[Trial]
) -> tuple[dict[str, float], dict[str, float]]:
    """The measures on the trials' held-out rows, and a linear model's on the same splits."""
    if not trials:
        return {}, {}
    own = [(split.held_out, score[split.held_out]) for split, score in trials]
    linear = [
        (held_out, fit_linear(sample.take(train), family).score(sample.values[held_out]))
        for (train, held_out), _ in trials
    ]
    return measure_held_out(family, sample, own), measure_held_out(family, sample, linear)


def _intercept_only(direct: Direct, sample: Sample, family: Family) -> Draft:
    """With every feature monotone no method runs, but the direct mains still need a trial."""
    rows = bin_rows(sample.values, [direct.mains[j].axis for j in sorted(direct.mains)])
    split = split_by_content(sample, rows, stratify=family.has_classes)
    nothing = np.zeros((len(sample), family.n_scores))
    return Draft(Tables(nothing[0], ()), nothing, [Trial(split, nothing)] if split else [])


def _merge(direct: Direct, inner: Tables, shift: np.ndarray) -> Tables:
    mains = direct.mains | dict(zip(direct.others, inner.mains, strict=True))
    pairs = tuple(
        replace(pair, features=(direct.others[pair.features[0]], direct.others[pair.features[1]]))
        for pair in inner.pairs
    )
    return Tables(inner.intercept + shift, tuple(mains[j] for j in sorted(mains)), pairs)
