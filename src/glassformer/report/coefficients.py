"""The report's tables of a study's design: coefficients, variance components and strata."""

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.coefficients import (
    coefficient_frame,
    has_coefficients,
    variance_components,
)
from glassformer.common.messages import short
from glassformer.families.survival.family import Survival
from glassformer.model.model import AdditiveModel
from glassformer.report.facts import LONGEST_NAME
from glassformer.report.figures import figure
from glassformer.report.survival import strata_table
from glassformer.report.text_tables import TextTable

_MOST_LINES, _MOST_SENTENCES = 300, 4


def design_tables(model: AdditiveModel) -> list[TextTable]:
    tables = [_coefficients(model)] if any(map(has_coefficients, model.terms)) else []
    tables += [_variances(model)] if model.variances else []
    is_stratified = isinstance(model.family, Survival) and model.family.by_stratum is not None
    return [*tables, strata_table(model)] if is_stratified else tables


def fixed_effects(model: AdditiveModel) -> list[str]:
    """In a sentence each, unless they are many."""
    fixed = [x for x in model.terms if has_coefficients(x)]
    if not (names := {x.name for x in fixed if any(y.role == "fixed" for y in x.features)}):
        return []
    ratio = model.family.link.ratio
    frame = coefficient_frame(model, scale="ratio" if ratio else "link")
    frame = frame[frame.index.get_level_values(0).isin(names)]
    if len(frame) > _MOST_SENTENCES:
        return [f"The model has {len(frame):,} fixed coefficients, which are not shrunk."]
    return [
        f"Fixed effect of {', '.join(short(x, LONGEST_NAME) for x in line.Index)}: "
        f"{ratio or 'difference'} {figure(line.estimate, 3)} "
        f"({_limits(line.lower, line.upper, 3)})."
        for line in frame.itertuples()
    ]


def _coefficients(model: AdditiveModel) -> TextTable:
    has_ratio = model.family.link.ratio is not None
    frame = coefficient_frame(model)
    shown = coefficient_frame(model, scale="ratio") if has_ratio else frame
    columns = {"Estimate": map(figure, frame["estimate"])}
    columns["Standard error"] = map(figure, frame["std_error"])
    if has_ratio:
        columns[labels.effect_label(model, is_ratio=True)] = map(figure, shown["estimate"])
    columns["95% limits"] = map(_limits, shown["lower"], shown["upper"])
    columns["p-value"] = map(_p_value, frame["p_value"])
    lines = [
        [*(short(name, 2 * LONGEST_NAME) for name in names), *cells]
        for names, *cells in zip(frame.index, *columns.values(), strict=True)
    ]
    caption = f"Fixed effects and straight lines, on the score ({labels.score_label(model)})."
    if len(lines) > _MOST_LINES:
        caption += f" These are the first {_MOST_LINES} of {len(lines):,}."
    headings = [*(str(name).capitalize() for name in frame.index.names), *columns]
    return TextTable(headings, lines[:_MOST_LINES], frame.index.nlevels, "Coefficients", caption)


def _variances(model: AdditiveModel) -> TextTable:
    lines = [
        [short(name, LONGEST_NAME), figure(variance), figure(variance**0.5)]
        for name, variance in variance_components(model).items()
    ]
    caption = "How much the groups differ, on the score. A new level scores zero."
    headings = ["Column", "Variance", "Standard deviation"]
    return TextTable(headings, lines, 1, "Variance components", caption)


def _limits(lower: float, upper: float, digits: int = 4) -> str:
    return "–" if np.isnan(lower) else f"{figure(lower, digits)} to {figure(upper, digits)}"


def _p_value(p: float) -> str:
    return "–" if np.isnan(p) else labels.p_value(p)[2:].removeprefix("= ")
