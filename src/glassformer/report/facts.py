"""The report's summary of the model, its training rows and its settings."""

import platform
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from typing import Any

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.waterfall import without_dust
from glassformer.common.messages import counted, number, short
from glassformer.common.release import VERSION
from glassformer.model.history import spelled
from glassformer.model.model import AdditiveModel, Description
from glassformer.model.terms import count_terms

Facts = list[tuple[str, str]]

LONGEST_NAME = 120
_MOST_LISTED, _LONGEST_SETTING = 30, 2000
_KINDS = {
    "number": "numeric",
    "levels": "categorical",
    "date": "of dates",
    "duration": "of durations",
    "empty": "empty",
}


@dataclass(frozen=True)
class Overview:
    estimator: str
    target: str | None
    task: str
    n_rows: int
    n_features: int
    n_pairs: int
    n_edits: int
    remainder_share: float | None
    """None if there is no remainder."""

    @classmethod
    def of(cls, model: AdditiveModel, description: Description) -> "Overview":
        return cls(
            description.estimator,
            None if model.target_name is None else short(model.target_name, LONGEST_NAME),
            model.family.title,
            round(model.profiles[0].rows.sum()),
            *count_terms(model.terms),
            len(model.edits),
            None if model.remainder is None else model.remainder_share,
        )


def starting_points(model: AdditiveModel) -> Facts:
    """What a row gets with no features, and with every term at zero."""
    intercept, scores = model.tables.intercept, model.family.score_labels
    size = max(profile.importance for profile in model.profiles)
    values = [number(x) for x in without_dust(intercept, size)]
    start = f"{values[0]} ({labels.score_label(model)})"
    if scores:
        start = _listed(map("{} for {}".format, values, map(labels.class_words, scores)))
    if (prediction := labels.prediction_label(model, intercept)).rpartition(" ")[2] != values[0]:
        start += f". {prediction}"
    aside = ", before the offset" * (model.schema.roles.offset is not None)
    return [("Base rate", _base_rate(model, aside)), ("Intercept", start + aside)]


def _base_rate(model: AdditiveModel, aside: str) -> str:
    family, profile = model.family, model.profiles[0]
    if family.has_own_baseline and profile.actual is not None:
        outcome = family.outcome_words(labels.target_label(model))
        return (
            f"{number(profile.share @ profile.actual)} {outcome}, on average over the training rows"
        )
    if not model.base_score:
        return "This model does not record that of its training rows."
    words = labels.prediction_label(model, np.array(model.base_score))
    return f"{words}{aside}, for every training row alike"


def identity(checksum: str) -> Facts:
    return [("Written", date.today().isoformat()), ("Checksum", checksum)]


def data_facts(model: AdditiveModel) -> Facts:
    features = model.schema.features
    kinds = Counter(_KINDS[feature.kind] for feature in features)
    facts = [("Features", ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()))]
    if gaps := [feature.name for feature in features if feature.has_missing]:
        facts.append(("Missing values", f"In {counted(len(gaps), 'feature')}: {_listed(gaps)}"))
    for name, fact in model.family.facts.items():
        words = number(fact, 6) if isinstance(fact, float) else _listed(np.ravel(fact).tolist())
        facts.append((name, words))
    if model.cap_note is not None:
        facts.append(("Cap", model.cap_note))
    if model.intervals is not None:
        facts.append(("Prediction intervals", f"From {model.intervals.n_rows:,} held-out rows"))
    roles = model.schema.roles.given()
    return facts + [(role.capitalize(), short(name, LONGEST_NAME)) for role, name in roles.items()]


def left_out(model: AdditiveModel) -> Facts:
    """Each reason, with its columns."""
    schema, columns = model.schema, dict[str, list[Any]]()
    for name, reason in schema.left_out.items():
        columns.setdefault(f"Left out as {reason}", []).append(name)
    used = {*map(str, schema.columns), str(model.target_name)}
    if dropped := [name for name in schema.header if str(name) not in used]:
        columns["In the file, but dropped or used as weights"] = dropped
    return [(short(reason, 200), _listed(names, len(names))) for reason, names in columns.items()]


def settings(description: Description) -> Facts:
    parameters = description.parameters.items()
    return [(name, short(spelled(value), _LONGEST_SETTING)) for name, value in parameters]


def versions(description: Description) -> Facts:
    libraries = (f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas", "matplotlib"))
    writers = [f"glassformer {VERSION}", f"Python {platform.python_version()}", *libraries]
    return [
        ("Fitted with", f"glassformer {short(description.release)}"),
        ("Reported with", ", ".join(writers)),
    ]


def _listed(names: Iterable[Any], most: int = _MOST_LISTED) -> str:
    shown = [short(name, LONGEST_NAME) for name in names]
    return ", ".join(shown[:most]) + f" and {len(shown) - most:,} more" * (len(shown) > most)
