"""Explanations, summaries and evaluations as pandas frames."""

import numpy as np
import pandas as pd

from glassformer.analysis.folding import FoldedFrame, folded_words, minor_pairs
from glassformer.data.frames.names import Name
from glassformer.families.survival.family import Survival
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import shown_terms


def term_values(
    model: AdditiveModel, values: np.ndarray, offset: np.ndarray
) -> dict[Name, np.ndarray]:
    """Every term's (rows, scores) value, in the order of an explanation."""
    tables, remainder = model.tables, model.remainder
    terms: dict[Name, np.ndarray] = {"intercept": np.tile(tables.intercept, (len(values), 1))}
    if model.schema.roles.offset is not None:
        terms["offset"] = offset[:, None]
    scores = zip(model.terms, tables.term_scores(values), strict=True)
    terms.update((term.name, score) for term, score in scores if term.is_shown)
    if remainder is not None:
        terms["remainder"] = remainder.score(values)
    return terms


def explanation(
    model: AdditiveModel, values: np.ndarray, offset: np.ndarray, index: pd.Index | None
) -> pd.DataFrame:
    return _side_by_side(model, term_values(model, values, offset), index)


def feature_values(
    model: AdditiveModel, values: np.ndarray, offset: np.ndarray
) -> dict[Name, np.ndarray]:
    """As `term_values`, with each pair split evenly between its two features."""
    return with_pairs_split(model, term_values(model, values, offset))


def with_pairs_split(model: AdditiveModel, terms: dict[Name, np.ndarray]) -> dict[Name, np.ndarray]:
    names, n_features = model.term_names, len(model.schema.features)
    split: dict[Name, np.ndarray] = {}
    split |= {name: x for name, x in terms.items() if name in ("intercept", "offset")}
    split |= {name: terms.get(name, np.zeros(())) for name in names[:n_features]}
    for pair in model.terms[n_features:]:
        for position in pair.positions:
            split[names[position]] = split[names[position]] + terms[pair.name] / 2
    return split | {name: x for name, x in terms.items() if name not in names}


def shap_frame(
    model: AdditiveModel, values: np.ndarray, offset: np.ndarray, index: pd.Index | None
) -> pd.DataFrame:
    return _side_by_side(model, feature_values(model, values, offset), index)


def column_importances(model: AdditiveModel) -> np.ndarray:
    """Each input column's share of the terms' importance. A pair's is split evenly."""
    sizes = dict.fromkeys(model.schema.columns, 0.0)
    for term in model.terms:
        for feature in term.features:
            sizes[feature.column] += term.profile.importance / len(term.features)
    return np.array(list(sizes.values())) / (sum(sizes.values()) or 1.0)


def summary(model: AdditiveModel) -> pd.DataFrame:
    columns = {
        "importance": [term.profile.importance for term in model.terms],
        "p_value": [term.uncertainty.p_value for term in model.terms],
        "note": [term.uncertainty.note for term in model.terms],
    }
    if isinstance(model.family, Survival):
        columns["proportional_p"] = [term.uncertainty.proportional_p for term in model.terms]
    columns["edf"] = [term.uncertainty.edf for term in model.terms]
    frame = pd.DataFrame(columns, pd.Index(model.term_names, name="term"))
    frame = frame.iloc[list(shown_terms(model.terms))]
    frame = frame.sort_values("importance", ascending=False, kind="stable")
    if not (minor := minor_pairs(model)):
        return frame
    footer = f"And {folded_words(model)}. The frame holds them, and .to_string() lists them."
    return FoldedFrame.of(frame, [model.term_names[k] for k in minor], footer)


def _side_by_side(
    model: AdditiveModel, terms: dict[Name, np.ndarray], index: pd.Index | None
) -> pd.DataFrame:
    columns = pd.Index(list(terms))
    if model.family.n_scores > 1:
        columns = pd.MultiIndex.from_product(
            [model.family.score_labels, columns], names=["class", "term"]
        )
    by_class_then_term = np.stack(list(terms.values()), axis=2)
    return pd.DataFrame(by_class_then_term.reshape(len(by_class_then_term), -1), index, columns)
