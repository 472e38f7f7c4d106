"""A schema and a fitted model, each in a few lines."""

from collections.abc import Sequence
from typing import Any

from glassformer.cli.console import say, show_rows
from glassformer.data.schema import Feature, Schema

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
    say("Validation scores", "bold")
    show_rows(model.validation_scores_.items())
    terms = model.summary()["importance"].drop("remainder", errors="ignore")
    say("Leading terms, by importance", "bold")
    show_rows(terms.nlargest(_LEADING_TERMS).items())
    say(f"Remainder: {model.remainder_share_:.1%} of the score's variance")
    say()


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
