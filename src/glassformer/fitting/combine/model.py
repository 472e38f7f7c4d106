"""The model whose prediction is a frequency's times a severity's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.families.regression import Tweedie
from glassformer.fitting.combine.grids import joint_axis, joint_feature
from glassformer.fitting.combine.terms import (
    ESTIMATED,
    Source,
    joint_edit,
    joint_profile,
    joint_uncertainty,
)
from glassformer.fitting.trends import refuse_trends
from glassformer.model.model import AdditiveModel
from glassformer.model.profiles import Profile
from glassformer.model.tables import Main, Pair, Tables
from glassformer.model.terms import Term

_COUNTS = ("poisson", "negative_binomial")


def combine_models(frequency: AdditiveModel, severity: AdditiveModel) -> AdditiveModel:
    _check(frequency, "frequency")
    _check(severity, "severity")
    _check_exposures(frequency, severity)
    gathered = _gather([*frequency.terms, *severity.terms])
    features = [joint_feature([t.features[0] for t in x]) for x in gathered if not x[0].is_pair]
    position = {str(feature.name): j for j, feature in enumerate(features)}
    mains: list[Main] = []
    profiles: list[Profile] = []
    pairs, tests, edits = [], [], []
    for terms in gathered:
        at = [position[str(feature.name)] for feature in terms[0].features]
        axes = [
            joint_axis(
                features[j],
                [a for t in terms for f, a in t.sides if position[str(f.name)] == j],
                mains[j].axis.steps if terms[0].is_pair else None,
            )
            for j in at
        ]
        sources = [Source.of(term, [features[j] for j in at], axes) for term in terms]
        values = np.sum([x.values for x in sources], axis=0).reshape(*(a.size for a in axes), 1)
        if terms[0].is_pair:
            pairs.append(Pair((at[0], at[1]), (axes[0], axes[1]), values))
        else:
            mains.append(Main(axes[0], values))
        for source in sources:
            owner = frequency if source.term in frequency.terms else severity
            own = (x for x in owner.edits if owner.terms[x.position] is source.term)
            edits += [joint_edit(edit, len(profiles), source, values) for edit in own]
        is_counted = terms[0] in frequency.terms
        profiles.append(joint_profile(sources, values, frequency.profiles[0], is_counted))
        tests.append(joint_uncertainty(sources, is_counted and sources[0].is_one_to_one))
    intercept = frequency.tables.intercept + severity.tables.intercept
    return AdditiveModel(
        _schema(frequency.schema, severity.schema, features),
        Tweedie(),
        Tables(intercept, tuple(mains), tuple(pairs)),
        tuple(profiles),
        tuple(tests),
        target_name=None,
        monotone=_directions(frequency, severity, list(position)),
        edits=tuple(edits),
        is_weighted=frequency.is_weighted,
        weight_name=frequency.weight_name,
    )


def as_counted(model: AdditiveModel) -> AdditiveModel:
    """Without the notes that its weights are estimates."""
    tests = (replace(x, note=x.note.removesuffix(ESTIMATED).strip()) for x in model.uncertainties)
    return replace(model, uncertainties=tuple(tests))


def _check(model: AdditiveModel, role: str) -> None:
    refuse_trends(model, "Combined tables")
    if model.family.card != "rating table":
        raise InputError(
            f"The {role} is a {model.family.name} model, and only models with a log link multiply. "
            'Fit it with `family="poisson"` or "gamma", or with `link="log"`, first.'
        )
    if model.remainder is not None:
        raise InputError(
            f"The {role} model has a remainder. Call its `to_additive` or `simplify` first."
        )


def _check_exposures(frequency: AdditiveModel, severity: AdditiveModel) -> None:
    """The severity's is taken for the count of claims, and left out. It must not be the years."""
    exposure = severity.schema.roles.exposure
    if exposure is None:
        return
    if severity.family.name in _COUNTS and frequency.family.name not in _COUNTS:
        raise InputError(
            f"The severity is a {severity.family.name} model of counts, with the exposure "
            f"{quote(exposure)}. Give the frequency first, and the severity second."
        )
    if exposure == frequency.schema.roles.exposure:
        raise InputError(
            f"Both models have the exposure {quote(exposure)}. The severity is the cost of one "
            "claim: fit it with the count of claims as its exposure, or with none."
        )


def _gather(terms: Sequence[Term]) -> list[list[Term]]:
    """The terms that read the same features, with the mains first."""
    found: dict[frozenset[str], list[Term]] = {}
    for term in sorted(terms, key=lambda term: term.is_pair):
        found.setdefault(frozenset(str(f.name) for f in term.features), []).append(term)
    return list(found.values())


def _schema(frequency: Schema, severity: Schema, features: list[Feature]) -> Schema:
    """A severity's exposure is its count of claims, which the frequency supplies."""
    offsets = [x.roles.offset for x in (frequency, severity) if x.roles.offset is not None]
    if len(offsets) > 1:
        raise InputError("Both models have an offset, and their product can have only one.")
    if set(frequency.na) != set(severity.na):
        raise InputError("The two models were fitted with different missing markers (--na).")
    if not (frequency.named and severity.named) and frequency.columns != severity.columns:
        raise InputError("Models that were fitted without column names need the same columns.")
    read = [*(feature.column for feature in features), *offsets]
    if frequency.roles.exposure in severity.feature_columns:
        raise InputError(
            f"The exposure {quote(frequency.roles.exposure)} is a feature of the severity model. "
            "Fit that model without it."
        )
    return replace(
        frequency,
        features=tuple(features),
        left_out={name: why for name, why in frequency.left_out.items() if name not in read},
        roles=replace(frequency.roles, offset=next(iter(offsets), None)),
        columns=tuple(dict.fromkeys([*frequency.columns, *read])),
    )


def _directions(
    frequency: AdditiveModel, severity: AdditiveModel, names: list[str]
) -> dict[int, int]:
    """A feature stays monotone if every model that reads it holds it to the same direction."""
    ways: dict[str, set[int]] = {}
    for model in (frequency, severity):
        for j, feature in enumerate(model.schema.features):
            ways.setdefault(str(feature.name), set()).add(model.monotone.get(j, 0))
    return {names.index(name): min(x) for name, x in ways.items() if x in ({1}, {-1})}
