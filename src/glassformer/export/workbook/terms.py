"""A sheet for each term."""

from collections.abc import Iterator

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.export.workbook.entries import listed_cells
from glassformer.export.workbook.sheet import Cell, Sheet, column_letters
from glassformer.model.model import AdditiveModel
from glassformer.model.profiles import Profile

_FEWEST_ROWS = 5  # the exposure of fewer would give a row's own away


def write_term(sheet: Sheet, model: AdditiveModel, position: int, name: object) -> str:
    """Fill the sheet, and give the range that holds the effects."""
    term, ratio = model.terms[position], model.family.link.ratio
    notes = [note for feature, axis in term.sides for note in _reading_notes(feature, axis)]
    band = "Lower and upper bound a 95% band." if term.uncertainty.band else term.uncertainty.note
    live = f" For another {ratio}, such as 1.2, type =LN(1.2) there." if ratio else ""
    sheet.add_title(name, *notes, band, f"Score reads the effect. The rest is locked.{live}")
    labels = [x.name for x, _ in term.sides] + ["class"] * bool(model.family.score_labels)
    ratios = [ratio, f"{ratio} lower", f"{ratio} upper"] if ratio else []
    counts = ["rows"] + ["exposure"] * (term.profile.exposure is not None)
    sheet.add_headings(*labels, "effect", "lower", "upper", *ratios, *counts, freeze=True)
    figures = np.stack([term.values, *term.limits()], axis=-1)
    block = sheet.add_block(
        [
            *cells,
            *_effects(figures[index]),
            *(_ratios(figures[index], len(labels), sheet.next_row) if ratio else ()),
            *_counts(term.profile, index[:-1]),
        ]
        for index, cells in listed_cells(model, position)
    )
    sheet.lock()
    return block.column(column_letters(len(labels)))


def _effects(figures: np.ndarray) -> list[Cell]:
    effect, *limits = figures
    return [Cell(effect, "effect input right unlocked"), *(Cell(x, "effect") for x in limits)]


def _ratios(figures: np.ndarray, first_column: int, row: int) -> Iterator[Cell]:
    """Formulas of the effect and its limits, which start in this column."""
    with np.errstate(over="ignore"):
        values = np.exp(figures)
    for column, value in enumerate(values, first_column):
        formula = f"EXP({column_letters(column)}{row})" if np.isfinite(value) else None
        yield Cell(value, "effect", formula)


def _counts(profile: Profile, index: tuple) -> Iterator[Cell]:
    rows = profile.rows[index]
    yield Cell(rows, "count")
    if profile.exposure is not None:
        yield Cell(None if 0 < rows < _FEWEST_ROWS else profile.exposure[index], "amount")


def _reading_notes(feature: Feature, axis: Axis) -> list[str]:
    if not len(axis.knots):
        if feature.pools_unseen:
            return [f"{feature.name}: {feature.levels[-1]} stands for every level not listed."]
        if not feature.pooled:
            return []
        return [f"{feature.name}: {feature.levels[-1]} stands for the rare levels in Lookups."]
    name = f"{feature.name}, in days" if feature.kind == "duration" else feature.name
    if axis.steps:
        return [f"{name}: each value starts a step. The first step also holds all below it."]
    return [f"{name}: the effect is a straight line between values, and flat beyond the ends."]
