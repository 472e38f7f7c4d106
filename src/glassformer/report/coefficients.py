"""The report's tables of coefficients and of variance components."""

from dataclasses import dataclass

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.coefficients import (
    coefficient_frame,
    has_coefficients,
    variance_components,
)
from glassformer.common.messages import number, short
from glassformer.model.model import AdditiveModel
from glassformer.report.facts import LONGEST_NAME

_MOST_LINES = 300


@dataclass(frozen=True)
class TextTable:
    title: str
    caption: str
    headings: list[str]
    lines: list[list[str]]
    n_labels: int


def design_tables(model: AdditiveModel) -> list[TextTable]:
    tables = [_coefficients(model)] if any(map(has_coefficients, model.terms)) else []
    return [*tables, _variances(model)] if model.variances else tables


def _coefficients(model: AdditiveModel) -> TextTable:
    has_ratio = model.family.link.ratio is not None
    frame = coefficient_frame(model)
    shown = coefficient_frame(model, scale="ratio") if has_ratio else frame
    columns = {"Estimate": map(_figure, frame["estimate"])}
    columns["Standard error"] = map(_figure, frame["std_error"])
    if has_ratio:
        columns[labels.effect_label(model, is_ratio=True)] = map(_figure, shown["estimate"])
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
    return TextTable("Coefficients", caption, headings, lines[:_MOST_LINES], frame.index.nlevels)


def _variances(model: AdditiveModel) -> TextTable:
    lines = [
        [short(name, LONGEST_NAME), _figure(variance), _figure(variance**0.5)]
        for name, variance in variance_components(model).items()
    ]
    caption = "How much the groups differ, on the score. A new level scores zero."
    headings = ["Column", "Variance", "Standard deviation"]
    return TextTable("Variance components", caption, headings, lines, 1)


def _figure(value: float) -> str:
    return "–" if np.isnan(value) else number(value)


def _limits(lower: float, upper: float) -> str:
    return "–" if np.isnan(lower) else f"{number(lower)} to {number(upper)}"


def _p_value(p: float) -> str:
    return "–" if np.isnan(p) else labels.p_value(p)[2:].removeprefix("= ")
