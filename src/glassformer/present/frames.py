"""Explanations, summaries and evaluations as pandas frames."""

from typing import Any

import numpy as np
import pandas as pd

from glassformer.additive.model import AdditiveModel
from glassformer.data.names import Name
from glassformer.data.sample import Sample
from glassformer.families.measures import measure

_RESERVED = ("intercept", "offset", "remainder")


def term_names(model: AdditiveModel) -> list[Name]:
    """The features' names, with a mark on any that one of the other terms has taken."""
    names = [feature.name for feature in model.schema.features]
    for position, name in enumerate(names):
        if name in _RESERVED:
            while name in names:
                name = f"{name} (feature)"
            names[position] = name
    return names


def feature_position(model: AdditiveModel, name: Name) -> int:
    """Where a feature is, by its own name or its term's."""
    terms = term_names(model)
    return terms.index(name) if name in terms else model.schema.position(name)


def term_values(
    model: AdditiveModel, values: np.ndarray, offset: np.ndarray
) -> dict[Name, np.ndarray]:
    """Every term's (rows, scores) value, in the order of an explanation."""
    tables, remainder = model.estimate.tables, model.estimate.remainder
    terms: dict[Name, np.ndarray] = {"intercept": np.tile(tables.intercept, (len(values), 1))}
    if model.schema.roles.offset is not None:
        terms["offset"] = offset[:, None]
    terms.update(zip(term_names(model), tables.terms(values), strict=True))
    if remainder is not None:
        terms["remainder"] = remainder.score(values)
    return terms


def explanation(
    model: AdditiveModel, values: np.ndarray, offset: np.ndarray, index: pd.Index | None
) -> pd.DataFrame:
    terms = term_values(model, values, offset)
    columns = pd.Index(list(terms))
    if model.family.n_scores > 1:
        columns = pd.MultiIndex.from_product([model.classes, columns], names=["class", "term"])
    by_class_then_term = np.stack(list(terms.values()), axis=2).reshape(len(values), -1)
    return pd.DataFrame(by_class_then_term, index, columns)


def summary(model: AdditiveModel) -> pd.DataFrame:
    importance = [profile.importance for profile in model.estimate.profiles]
    frame = pd.DataFrame({"importance": importance}, pd.Index(term_names(model), name="term"))
    return frame.sort_values("importance", ascending=False, kind="stable")


def evaluation(
    model: AdditiveModel,
    sample: Sample,
    groups: tuple[np.ndarray, list[Any]] | None,
    by: Name | None,
) -> pd.DataFrame:
    """`groups` holds each row's code and each code's label."""
    score = model.score(sample.values, sample.offset)
    codes, labels = groups or (np.zeros(len(sample), dtype=int), ["all"])
    members = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    measures = [
        {"rows": len(rows)} | measure(model.family, sample.take(rows), score[rows])
        for rows in members
    ]
    return pd.DataFrame(measures, pd.Index(labels, name=by))
