"""A schema and a fitted model, each in a few lines."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from glassformer.cli.console import say, show_rows
from glassformer.data.messages import counted
from glassformer.data.schema import Feature, Schema
from glassformer.present.labels import p_value

_HEADINGS = {
    "number": "numbers",
    "date": "dates",
    "duration": "durations",
    "levels": "levels",
    "empty": "empty",
}
_MOST_NAMES = 40
_LEADING_TERMS = 8


def describe_schema(schema: Schema, dropped: Sequence[str]) -> None:
    for kind, heading in _HEADINGS.items():
        _show_list(heading, [_entry(f) for f in schema.features if f.kind == kind])
    for role, name in schema.roles.given().items():
        _show_list(role, [str(name)])
    left_out = [f"{name} ({reason.partition(':')[0]})" for name, reason in schema.left_out.items()]
    _show_list("left out", left_out + [f"{name} (--drop)" for name in dropped])


def describe_model(model: Any) -> None:
    say()
    if model.validation_scores_:
        say("Validation scores", "bold")
        show_rows(model.validation_scores_.items())
    _describe_terms(model.summary(), len(model.schema_.features))
    say(f"Remainder: {model.remainder_share_:.1%} of the score's variance")
    if (lost := model.accuracy_lost_) is not None:
        change = "raised" if lost >= 0 else "lowered"
        say(f"Dropping the remainder {change} the held-out deviance by {abs(lost):.1%}")
    say()


def _describe_terms(terms: pd.DataFrame, n_features: int) -> None:
    leading = terms.iloc[:_LEADING_TERMS]
    say("Leading terms, by importance", "bold")
    show_rows(
        (name, importance, "" if note else p_value(p))
        for name, importance, p, note in leading[["importance", "p_value", "note"]].itertuples()
    )
    for note in filter(None, leading["note"].unique()):
        say(f"  No p-value: {note}")
    say(f"Terms: {counted(n_features, 'feature')} and {counted(len(terms) - n_features, 'pair')}")


def _entry(feature: Feature) -> str:
    details = []
    if feature.kind == "levels":
        details.append(str(len(feature.levels)))
    if feature.pooled:
        details.append(f"{len(feature.pooled):,} rare ones pooled")
    if feature.has_missing and feature.kind != "empty":
        details.append("some missing")
    return f"{feature.name} ({', '.join(details)})" if details else str(feature.name)


def _show_list(heading: str, entries: Sequence[str]) -> None:
    if entries:
        more = f" and {len(entries) - _MOST_NAMES:,} more" if len(entries) > _MOST_NAMES else ""
        say(f"  {heading + ':':<11}{', '.join(entries[:_MOST_NAMES])}{more}")
