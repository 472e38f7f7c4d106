"""Choosing the terms that a figure draws, and their references."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from glassformer.analysis.folding import ranked_pairs
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import shown_terms

Chosen = tuple[int, bool]
"""A term's position, and whether a pair was named the other way round."""

_MOST_LEADING, _MOST_CHOSEN = 12, 60
_MOST_PAIRS, _STRONG = 3, 0.2  # one row of panels; a share of the leading term's importance


def leading_mains(model: AdditiveModel) -> list[Chosen]:
    return _leading(model, with_maps=False)


def leading_shapes(model: AdditiveModel) -> list[Chosen]:
    """A map counts too, since it takes the place of two mains."""
    return _leading(model, with_maps=True)


def strong_pairs(model: AdditiveModel) -> list[Chosen]:
    """Those without which the features' own shapes would mislead."""
    least = _STRONG * max(profile.importance for profile in model.profiles)
    pairs = ranked_pairs(model)[:_MOST_PAIRS]
    return [(k, False) for k in pairs if model.profiles[k].importance > least]


def _leading(model: AdditiveModel, with_maps: bool) -> list[Chosen]:
    """Fixed effects come first, however small: they are what a study is about."""
    shown = shown_terms(model.terms)
    kept = [k for k, term in shown.items() if not term.is_pair or (with_maps and term.is_surface)]
    kept.sort(key=lambda k: (shown[k].features[0].role != "fixed", -shown[k].profile.importance))
    return [(k, False) for k in kept[:_MOST_LEADING]]


def find_terms(model: AdditiveModel, names: Any) -> list[Chosen]:
    """A list holds terms, while a tuple is one pair."""
    if isinstance(names, tuple | str) or not np.iterable(names):
        return [model.find_term(names)]
    chosen = [model.find_term(name) for name in names]
    if not 0 < len(chosen) <= _MOST_CHOSEN:
        raise InputError(f"A figure holds 1 to {_MOST_CHOSEN} terms, not {len(chosen):,}.")
    return chosen


def references_by_term(
    model: AdditiveModel, chosen: list[Chosen], reference: Any
) -> dict[int, Any]:
    """By the terms' positions. One pair's may also be a value for each of its features."""
    first = model.terms[chosen[0][0]]
    if not isinstance(reference, Mapping):
        if reference is not None and len(chosen) > 1:
            raise InputError('With several terms, `reference` names each one\'s: {"age": 40}.')
        return {chosen[0][0]: reference}
    if len(chosen) == 1 and first.is_pair and set(reference) == {x.name for x in first.features}:
        return {chosen[0][0]: reference}
    drawn, found = dict(chosen), {}
    for name, value in reference.items():
        position, swapped = model.find_term(name)
        if position not in drawn:
            raise InputError(
                f"`reference` names {quote(name)}, which is not among the terms drawn."
            )
        is_turned = swapped != drawn[position] and isinstance(value, tuple | list)
        found[position] = value[::-1] if is_turned else value
    return found
