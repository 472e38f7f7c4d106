"""The row that a workbook opens on."""

import numpy as np

from glassformer.data.frames.columns import cell_text
from glassformer.data.frames.names import Name
from glassformer.data.schema.calendar import calendar_part
from glassformer.data.schema.feature import Feature
from glassformer.export.workbook.entries import quantity_cells
from glassformer.export.workbook.sheet import Cell
from glassformer.model.model import AdditiveModel

_ANY_DATE = 1_704_067_200.0  # 2024-01-01, for dates that have a calendar and no trend


def example_row(model: AdditiveModel) -> tuple[dict[Name, Cell], np.ndarray]:
    """What is typed for each column, and the (1, features) values that it gives.

    Each is the knot or level with the most rows.
    """
    common: dict[Name, float] = {}
    for term in model.terms[: len(model.schema.features)]:
        [(feature, axis)] = term.sides
        if feature.transform is None and axis.n_ordinary:
            entry = term.profile.rows[: axis.n_ordinary].argmax()
            value = axis.knots[entry] if len(axis.knots) else entry
            common[feature.column] = feature.settled(np.array([value], dtype=float))[0]
    typed, row = {}, []
    for feature in model.schema.features:
        value = common.get(feature.column, np.nan if feature.transform is None else _ANY_DATE)
        typed[feature.column] = _typed(feature.origin, value)
        part = feature.transform
        row.append(value if part is None else calendar_part(np.array([value]), part)[0])
    return typed, np.array([row])


def _typed(feature: Feature, inner: float) -> Cell:
    """What a user would type for an inner value."""
    if np.isnan(inner):
        return Cell(None)
    if feature.kind != "levels":
        return quantity_cells(feature, np.array([inner]))[0]
    is_pool = feature.pooled and inner == len(feature.levels) - 1
    # As text, so that a typed 007 or =A1 stays as it is.
    return Cell(cell_text(feature.pooled[0] if is_pool else feature.levels[int(inner)]), "text")
