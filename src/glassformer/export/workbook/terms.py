"""A sheet for each term."""

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.export.workbook.entries import listed_cells
from glassformer.export.workbook.sheet import Cell, Sheet, column_letters
from glassformer.model.model import AdditiveModel


def write_term(sheet: Sheet, model: AdditiveModel, position: int, name: object) -> str:
    """Fill the sheet, and give the range that holds the effects."""
    axes, columns = model.terms[position].sides, _columns(model, position)
    notes = [note for feature, axis in axes for note in _reading_notes(feature, axis)]
    uncertainty = model.terms[position].uncertainty
    band = "Lower and upper bound a 95% band." if uncertainty.band else uncertainty.note
    sheet.add_title(name, *notes, band)
    labels = [feature.name for feature, _ in axes] + ["class"] * bool(model.family.score_labels)
    sheet.add_headings(*labels, *columns, freeze=True)
    block = sheet.add_block(
        [*cells, *(Cell(values[index], style) for values, style in columns.values())]
        for index, cells in listed_cells(model, position)
    )
    return block.column(column_letters(len(labels)))


def _columns(model: AdditiveModel, position: int) -> dict[str, tuple[np.ndarray, str]]:
    """Each column's values, in the shape of the term's, and its style."""
    term = model.terms[position]
    effect, (lower, upper) = term.values, term.limits()
    effects = {"effect": effect, "lower": lower, "upper": upper}
    if ratio := model.family.link.ratio:
        with np.errstate(over="ignore"):
            ratios = [np.exp(values) for values in effects.values()]
        effects |= dict(zip([ratio, f"{ratio} lower", f"{ratio} upper"], ratios, strict=True))
    columns = {name: (values, "effect") for name, values in effects.items()}
    profile = term.profile
    columns["rows"] = np.broadcast_to(profile.rows[..., None], effect.shape), "count"
    if profile.exposure is not None:
        columns["exposure"] = np.broadcast_to(profile.exposure[..., None], effect.shape), "amount"
    return columns


def _reading_notes(feature: Feature, axis: Axis) -> list[str]:
    if not len(axis.knots):
        if not feature.pooled:
            return []
        return [f"{feature.name}: {feature.levels[-1]} stands for the rare levels in Lookups."]
    name = f"{feature.name}, in days" if feature.kind == "duration" else feature.name
    if axis.steps:
        return [f"{name}: each value starts a step. The first step also holds all below it."]
    return [f"{name}: the effect is a straight line between values, and flat beyond the ends."]
