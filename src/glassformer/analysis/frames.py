"""Explanations, summaries and evaluations as pandas frames."""

import numpy as np
import pandas as pd

from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.targets import role_groups
from glassformer.families.measures import measure
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import term_names


def term_values(
    model: AdditiveModel, values: np.ndarray, offset: np.ndarray
) -> dict[Name, np.ndarray]:
    """Every term's (rows, scores) value, in the order of an explanation."""
    tables, remainder = model.estimate.tables, model.estimate.remainder
    terms: dict[Name, np.ndarray] = {"intercept": np.tile(tables.intercept, (len(values), 1))}
    if model.schema.roles.offset is not None:
        terms["offset"] = offset[:, None]
    terms.update(zip(term_names(model), tables.term_scores(values), strict=True))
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
    estimate = model.estimate
    tests = [estimate.uncertainty(position) for position in range(len(estimate.profiles))]
    columns = {
        "importance": [profile.importance for profile in estimate.profiles],
        "p_value": [test.p_value for test in tests],
        "note": [test.note for test in tests],
    }
    frame = pd.DataFrame(columns, pd.Index(term_names(model), name="term"))
    return frame.sort_values("importance", ascending=False, kind="stable")


def evaluation(
    model: AdditiveModel, frame: Frame, sample: Sample, score: np.ndarray, by: Name | None
) -> pd.DataFrame:
    """The rows are scored already, so the table needs only `by`, and the sample no features."""
    codes, labels = (np.zeros(len(sample), int), ["all"]) if by is None else role_groups(frame, by)
    members = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    measures = [
        {"rows": len(rows)} | measure(model.family, sample.take(rows), score[rows])
        for rows in members
    ]
    return pd.DataFrame(measures, pd.Index(labels, name=by))
