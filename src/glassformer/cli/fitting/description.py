"""The summary that `fit` prints: the schema, the model, and warnings such as of leakage."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.coefficients import has_coefficients
from glassformer.analysis.folding import minor_pairs, ranked_pairs
from glassformer.analysis.labels import p_value
from glassformer.cli.console import as_typed, caution, note, say, show_rows
from glassformer.cli.fitting.training_rows import TrainingRows
from glassformer.cli.results import show_table
from glassformer.common.messages import counted, listing, quote, short
from glassformer.data.schema.codes import looks_like_codes
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import count_terms

_HEADINGS = {
    "number": "numbers",
    "date": "dates",
    "duration": "durations",
    "levels": "levels",
    "empty": "empty",
}
_MOST_NAMES = 40
_LEADING_TERMS, _MOST_COEFFICIENTS = 8, 30
_NEAR_PERFECT = {"auc": 0.999, "r2": 0.99, "concordance": 0.99}
_CLEARLY_CHANGING = 0.01


def describe_schema(schema: Schema, dropped: Sequence[str]) -> None:
    for kind, heading in _HEADINGS.items():
        _show_list(heading, [_entry(f) for f in schema.features if f.kind == kind])
    for role, name in schema.roles.given().items():
        _show_list(role, [str(name)])
    left_out = [f"{name} ({reason.partition(':')[0]})" for name, reason in schema.left_out.items()]
    _show_list("left out", left_out + [f"{name} (--drop)" for name in dropped])


def describe_model(model: Any) -> None:
    say()
    _describe_family(model._fitted)
    if said := " ".join(filter(None, (model._fitted.history[0].note, model._fitted.cap_note))):
        say(said)
    if model.validation_scores_:
        say("Validation scores", "bold")
        show_rows(model.validation_scores_.items())
    _describe_terms(model.summary(), count_terms(model._fitted.terms)[0])
    _describe_pairs(model._fitted)
    _describe_design(model)
    if (intervals := model._fitted.intervals) is not None:
        say(
            f"Prediction intervals: from {counted(intervals.n_rows, 'held-out row')}, "
            f"for levels up to {intervals.levels[-1]:g}"
        )
    say(f"Remainder: {model.remainder_share_:.1%} of the score's variance")
    if (lost := model.accuracy_lost_) is not None:
        change = "raised" if lost >= 0 else "lowered"
        say(f"Dropping the remainder {change} the held-out deviance by {abs(lost):.1%}")
    say()


def _describe_family(model: AdditiveModel) -> None:
    """Its parameters, and what else the fit settled."""
    family = model.family
    say(family.title, "bold")
    for name, value in family.facts.items():
        _show_list(name.lower(), [short(x) for x in np.ravel(np.array(value, dtype=object))])
    ways = {1: "up", -1: "down"}
    features = model.schema.features
    _show_list("monotone", [f"{features[j].name} ({ways[x]})" for j, x in model.monotone.items()])


def _describe_terms(terms: pd.DataFrame, n_features: int) -> None:
    leading = terms.iloc[:_LEADING_TERMS]
    say("Leading terms, by importance", "bold")
    show_rows(
        (name, importance, "" if np.isnan(p) else p_value(p))
        for name, importance, p in leading[["importance", "p_value"]].itertuples()
    )
    reasons = leading["note"].mask(leading["p_value"].isna(), "No p-value: " + leading["note"])
    for reason in reasons[leading["note"] != ""].unique():
        say(f"  {reason}")
    say(f"Terms: {counted(n_features, 'feature')} and {counted(len(terms) - n_features, 'pair')}")


def _describe_pairs(model: AdditiveModel) -> None:
    minor = minor_pairs(model)
    leading = [str(model.term_names[k]) for k in ranked_pairs(model) if k not in minor]
    _show_list("pairs", leading + ([f"and {counted(len(minor), 'minor one')}"] if minor else []))


def _describe_design(model: Any) -> None:
    if any(map(has_coefficients, model._fitted.terms)):
        say("Coefficients, with 95% limits", "bold")
        show_table((table := model.coefficients()).iloc[:_MOST_COEFFICIENTS])
        if len(table) > _MOST_COEFFICIENTS:
            say(f"  effect --coefficients gives all {len(table):,}.")
    if len(variances := model.variance_components_):
        say("Variance components", "bold")
        show_rows(variances.items())


def _entry(feature: Feature) -> str:
    details = []
    if feature.kind == "levels":
        details.append(f"{len(feature.levels)}{' in order' if feature.ordered else ''}")
    elif feature.period is not None:
        details.append("cyclic")
    if feature.role in ("fixed", "random") or feature.is_line:
        details.append(feature.role or "line")
    if feature.pooled:
        details.append(f"{len(feature.pooled):,} rare ones pooled")
    if feature.rare_share:
        details.append("rare ones unnamed")
    if feature.has_missing and feature.kind != "empty":
        details.append("some missing")
    return f"{feature.name} ({', '.join(details)})" if details else str(feature.name)


def _show_list(heading: str, entries: Sequence[str]) -> None:
    if entries:
        more = f" and {len(entries) - _MOST_NAMES:,} more" if len(entries) > _MOST_NAMES else ""
        say(f"  {heading + ':':<10} {', '.join(entries[:_MOST_NAMES])}{more}")


def suggest_categorical(schema: Schema, values: np.ndarray) -> None:
    for feature, column in zip(schema.features, values.T, strict=True):
        if (
            feature.kind == "number"
            and feature.role is None
            and looks_like_codes(feature.name, column)
        ):
            caution(
                f"Column {quote(feature.name)} is read as a number, but looks like codes. "
                f"If it is, add --categorical {as_typed(feature.name)}"
            )


def point_out_leak(model: Any) -> None:
    scores = model.validation_scores_
    if any(scores.get(name, 0) >= least for name, least in _NEAR_PERFECT.items()):
        leading = model.summary()["importance"].nlargest(3).index.tolist()
        caution(
            "The validation score is near-perfect, so a feature may give the target away. "
            f"Look at {listing(leading)}, and use --drop for any that would not be known in time."
        )


def point_out_log_link(model: Any, rows: TrainingRows) -> None:
    if gain := model._gain_of_log(rows.frame, rows.target, rows.weights):
        caution(
            f"The effects seem to multiply: in a quick fit a log link lowered the held-out loss "
            f"by about {gain:.0%}. Try --link log."
        )


def point_out_changing_effects(model: Any) -> None:
    for name, p in model.summary().get("proportional_p", {}).items():
        if p < _CLEARLY_CHANGING:
            note(
                f"The effect of {quote(name)} seems to change over time, "
                "so its hazard ratio is an average."
            )
