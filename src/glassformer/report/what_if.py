"""What the page's form needs to score a row: the fields, the tables and the link."""

from dataclasses import asdict

import numpy as np

from glassformer.analysis import labels
from glassformer.cards import words
from glassformer.cards.scorer import Scorer
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.ranges import WIDTHS_EXTRAPOLATED
from glassformer.data.spelling.durations import DAY
from glassformer.data.spelling.float32 import twins
from glassformer.data.spelling.numbers import PERCENT
from glassformer.families.classification import Classes
from glassformer.families.ordinal import Ordinal
from glassformer.families.survival.family import Survival
from glassformer.model.model import AdditiveModel
from glassformer.model.prediction_bands import BAND_LEVEL
from glassformer.model.terms import Term
from glassformer.model.trend import SETTLING
from glassformer.report.numbers import packed, packed_exactly
from glassformer.report.survival import hazards_at, round_times, shown_strata
from glassformer.report.value_tables import n_decimals
from glassformer.storage.archive import Json

_MOST_NUMBERS = 150_000  # in the tables, at eleven bytes each


def model_form(model: AdditiveModel) -> Json | None:
    """None if the tables are too large for a page."""
    if sum(term.values.size + term.table.axes[0].n_levels for term in model.terms) > _MOST_NUMBERS:
        return None
    family, roles, mains = model.family, model.schema.roles, model.terms[: len(model.tables.mains)]
    columns = list(dict.fromkeys(feature.column for feature in model.schema.features))
    # A date's own main comes before its parts, and knows the range.
    leading = {
        x.features[0].column: x for x in sorted(mains, key=lambda x: not x.features[0].transform)
    }
    return {
        "fields": [_field(leading[name]) for name in columns],
        "features": [_feature(x, columns.index(x.column)) for x in model.schema.features],
        "terms": list(map(_term, model.terms)),
        "intercept": model.tables.intercept.tolist(),
        "link": [{"kind": type(step).__name__, **asdict(step)} for step in family.link.inverse],
        "classes": list(map(labels.name_label, family.classes))
        if isinstance(family, Classes)
        else None,
        "isOrdinal": isinstance(family, Ordinal),
        "scores": list(map(labels.name_label, family.score_labels)),
        "target": "the target"
        if model.target_name is None
        else labels.name_label(model.target_name),
        "exposure": None if roles.exposure is None else labels.name_label(roles.exposure),
        "offset": None if roles.offset is None else labels.name_label(roles.offset),
        "decimals": n_decimals(model),
        "survival": _survival(family) if isinstance(family, Survival) else None,
        "card": None,
    }


def card_form(scorer: Scorer) -> Json | None:
    if (form := model_form(scorer.model)) is None:
        return None
    printed = scorer.printed
    card = {
        "isScorecard": printed.scale is not None,
        "baseRate": printed.base_rate,
        "decimals": words.decimals(scorer),
        "lines": [[line.band, line.value] for line in printed.lines],
        "lineOf": [binning.line.ravel().tolist() for binning in scorer.binnings],
    }
    return form | {"card": card}


def posterior_of(model: AdditiveModel, room: int) -> Json | None:
    """What gives each row's band, if the model has it and so many bytes can hold it."""
    if (own := model.posterior) is None:
        return None
    tables = [each.by_term for each in (own.directions, own.spread, own.shifts)]
    root = own.root[np.tril_indices(len(own.root))]
    if 5.4 * (len(root) + sum(x.values.size for each in tables for x in each)) > room:
        return None
    found = {
        "terms": [[packed(x.values) for x in each] for each in zip(*tables, strict=True)],
        "intercept": own.shifts.intercept.tolist(),
        "root": packed(root),
        "thresholds": own.thresholds.tolist(),
        "unit": own.unit,
        "reach": own.reach(BAND_LEVEL),
    }
    return found if len(str(found)) < room else None


def _field(main: Term) -> Json:
    """It starts at the median knot or the commonest level."""
    (part, axis), rows = main.sides[0], main.profile.rows
    feature = part.origin
    field: Json = {"name": labels.name_label(feature.name), "kind": feature.kind}
    field["wasMissing"] = feature.has_missing
    if feature.kind == "levels":
        names = labels.entry_labels(feature, axis)[: axis.n_levels]
        return field | {"levels": names, "start": names[rows[: len(names)].argmax()]}
    counts = rows[: len(axis.knots)].cumsum()
    start = axis.knots[counts.searchsorted(counts[-1] / 2)] if len(counts) else np.nan
    start = np.clip(start, *feature.span) if feature.span and len(counts) else start
    start = start if np.isfinite(start) else np.mean(feature.span or 0.0)
    reach = feature.extrapolated_to
    return field | {
        "start": _typed(feature, float(start)),
        "span": feature.span and list(map(float, feature.span)),
        "ends": feature.span and [_typed(feature, x) for x in feature.span],
        "goesOn": reach is not None or feature.period is not None or feature.is_longitude,
        "codes": [_typed(feature, x) for x in feature.special],
        "isPercent": feature.written_as == PERCENT,
        "limits": feature.degrees and feature.degrees.limits,
    }


def _typed(feature: Feature, value: float) -> str:
    """As the form reads it."""
    if feature.kind == "date":
        return labels.value_label(feature, np.floor(value))
    value = float(value / DAY if feature.kind == "duration" else value)
    return f"{value:z.0f}" if value.is_integer() and abs(value) < 1e15 else f"{value:.9g}"


def _feature(feature: Feature, field: int) -> Json:
    return {
        "field": field,
        "transform": feature.transform,
        "levels": feature.transform and [str(x) for x in feature.levels],
        "period": None if feature.transform else feature.period,
        "west": feature.degrees and feature.degrees.west,
        "special": feature.special,
        "twins": list(twins(feature.special).items()),
    }


def _term(term: Term) -> Json:
    found = {
        "name": labels.name_label(term.name),
        "isShown": term.is_shown,
        "features": term.positions,
        "axes": list(map(_axis, term.table.axes)),
        "values": packed_exactly(term.values),
    }
    if (trend := getattr(term.table, "trend", None)) is None:
        return found
    arrays = {"ends": trend.ends, "weights": trend.weights, "doubt": trend.doubt}
    own = {name: x.tolist() for name, x in arrays.items()}
    return found | {"trend": own | {"farthest": WIDTHS_EXTRAPOLATED, "settling": SETTLING}}


def _axis(axis: Axis) -> Json:
    return {
        "knots": packed_exactly(axis.knots),
        "nLevels": axis.n_levels,
        "special": axis.special,
        "steps": axis.steps,
        "twins": list(twins(axis.knots).items()) if axis.steps else [],
        "unseen": axis.unseen,
    }


def _survival(family: Survival) -> Json:
    times, strata = round_times(family), family.baselines
    hazards = {
        name: [None if np.isnan(x) else x for x in hazards_at(own, times).tolist()]
        for name, own in shown_strata(family)
    }
    column = None if strata.column is None else labels.name_label(strata.column)
    return {"times": times, "column": column, "strata": list(hazards.items())}
