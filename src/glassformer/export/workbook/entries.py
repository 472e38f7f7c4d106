"""A table's entries as a spreadsheet holds them."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from glassformer.data.frames.columns import cell_text
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.data.spelling.durations import DAY
from glassformer.data.spelling.serial_days import SERIAL_DAY_OF_1970
from glassformer.export.workbook.sheet import Cell
from glassformer.model.model import AdditiveModel

_LONGEST_NUMBER = 10**15  # a spreadsheet keeps 15 digits
_LAST_DAY = 2_958_465  # it shows dates from 1900 to 9999, and an extrapolated trend goes further


def quantity_cells(feature: Feature, values: np.ndarray) -> list[Cell]:
    """Inner numbers in a spreadsheet's units: dates and durations are days."""
    if feature.kind == "date":
        style = "time" if (values % DAY).any() else "date"
        days = values / DAY + SERIAL_DAY_OF_1970
        return [Cell(day, style if 0 <= day <= _LAST_DAY else "value") for day in days]
    unit = DAY if feature.kind == "duration" else 1
    return [Cell(value / unit, "value") for value in values]


def label_cell(label: object, style: str = "value") -> Cell:
    """A level or a class."""
    is_long = isinstance(label, int) and abs(label) >= _LONGEST_NUMBER
    return Cell(str(label) if is_long else label, style)


def n_listed(axis: Axis) -> int:
    """How many entries a sheet lists. Only a level can be unseen, and only with no pool for it."""
    return axis.size - bool(len(axis.knots) or axis.pools_unseen)


def listed_cells(model: AdditiveModel, position: int) -> Iterator[tuple[tuple, list[Cell]]]:
    """For each row of a term's sheet: its index in the term's values, and its labels."""
    labels = [_entry_labels(feature, axis) for feature, axis in model.terms[position].sides]
    classes = [[label_cell(label)] for label in model.family.score_labels] or [[]]
    for index in product(*(range(len(each)) for each in labels), range(len(classes))):
        own = [each[entry] for each, entry in zip(labels, index, strict=False)]
        yield index, own + classes[index[-1]]


def _entry_labels(feature: Feature, axis: Axis) -> list[Cell]:
    ordinary = [*quantity_cells(feature, axis.knots), *map(label_cell, feature.levels)]
    others = [*(f"{cell_text(code)} (special)" for code in axis.special), "(missing)", "(unseen)"]
    return [*ordinary, *(Cell(label, "note") for label in others)][: n_listed(axis)]
