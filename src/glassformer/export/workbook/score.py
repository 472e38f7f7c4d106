"""The sheet whose formulas score one row. It opens on a common value of each feature."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from glassformer.data.frames.columns import cell_text
from glassformer.data.schema.feature import Feature
from glassformer.export.tables_only import Locator, distinct_locators, term_locators
from glassformer.export.workbook.entries import label_cell, n_listed, quantity_cells
from glassformer.export.workbook.link import cells_in, write_inverse
from glassformer.export.workbook.lookups import Lookups
from glassformer.export.workbook.placing import placing_formulas
from glassformer.export.workbook.sheet import Cell, Sheet, column_letters
from glassformer.families.outputs import Likeliest
from glassformer.model.model import AdditiveModel

_HINTS = {
    "number": "a number",
    "date": "a date",
    "duration": "a duration, in days",
    "levels": "a level",
    "empty": "not read: it was empty at fit",
}


class ScoreSheet:
    """From the top: inputs, outputs, terms, the working, and the link's inverse.

    Each formula is stored with its value for the example row, for readers that do not calculate.
    """

    def __init__(self, sheet: Sheet, lookups: Lookups, model: AdditiveModel) -> None:
        self._sheet, self._lookups, self._model = sheet, lookups, model
        self._tables = model.tables
        self._by_term = term_locators(self._tables)
        self._example = _example_row(model)
        self._score = model.score(self._example, np.zeros(1))
        self._columns = [column_letters(k + 1) for k in range(model.family.n_scores)]
        self._inputs: dict[int | str, str] = {}

    def write(self, intercepts: str, effects: Sequence[str]) -> None:
        """The arguments are the ranges that hold the intercepts, and each term's effects."""
        sheet = self._sheet
        sheet.add_title("Score", "Type one row into the yellow cells. An empty cell is missing.")
        self._write_inputs()
        # The upper parts refer to the lower, so their rows are counted first. A heading takes two.
        family, locators = self._model.family, distinct_locators(self._by_term)
        score_row = sheet.next_row + 2 + len(family.outputs) + 2
        n_parts, n_steps = 1 + ("offset" in self._inputs) + len(effects), len(family.link.inverse)
        working_row = score_row + n_parts + 3
        self._write_outputs(working_row + len(locators) + 1 + n_steps if n_steps else score_row)
        self._write_terms(intercepts, effects, n_parts, working_row)
        sheet.add_headings("working", "read as", "exact match", "entry", "fraction")
        for locator in locators:
            self._write_working(locator)
        if n_steps:
            sheet.add_headings("from score to prediction")
            write_inverse(sheet, family.link, self._score, score_row)

    def _write_inputs(self) -> None:
        sheet, schema = self._sheet, self._model.schema
        sheet.add_headings("input", "value", "holds")
        for j, feature in enumerate(schema.features):
            cell = _typed(feature, self._example[0, j])
            value, hint = replace(cell, style=f"{cell.style} input"), _HINTS[feature.kind]
            self._inputs[j] = f"B{sheet.add(str(feature.name), value, Cell(hint, 'note'))}"
        for role, example in (("exposure", 1), ("offset", 0)):
            if (name := getattr(schema.roles, role)) is not None:
                row = sheet.add(str(name), Cell(example, "input"), Cell(f"the {role}", "note"))
                self._inputs[role] = f"B{row}"

    def _write_outputs(self, prediction_row: int) -> None:
        sheet, family = self._sheet, self._model.family
        prediction = family.predict(self._score)
        cells, first = cells_in(prediction_row, prediction.shape[1]), sheet.next_row + 3
        labels = [x.labels.tolist() for x in family.outputs if isinstance(x, Likeliest)]
        sheet.add_headings("output", "value", *["class"] * len(labels))
        for output in family.outputs:
            [value] = output.of(prediction).tolist()
            if isinstance(output, Likeliest):
                span, names = f"{cells[0]}:{cells[-1]}", f"C{first}:C{first + len(cells) - 1}"
                best = f"INDEX({names},MATCH(MAX({span}),{span},0))"
                sheet.add(output.name, Cell(label_cell(value).value, "result", best))
            else:
                result = Cell(value, "result", self._per_exposure(cells[output.column]))
                sheet.add(output.name, result, *(label_cell(x[output.column]) for x in labels))

    def _per_exposure(self, rate: str) -> str:
        if (exposure := self._inputs.get("exposure")) is None:
            return rate
        return f"IF(AND(ISNUMBER({exposure}),{exposure}>=0),{exposure}*{rate},NA())"

    def _write_terms(
        self, intercepts: str, effects: Sequence[str], n_parts: int, working_row: int
    ) -> None:
        sheet, scores = self._sheet, range(len(self._columns))

        def add(name: object, values: np.ndarray, formulas: list[str], style: str = "") -> None:
            cells = zip(values, formulas, strict=True)
            sheet.add(str(name), *(Cell(x, f"effect {style}", formula) for x, formula in cells))

        sheet.add_headings("term", *(self._model.family.score_labels or ["effect"]))
        first, last = sheet.next_row + 1, sheet.next_row + n_parts
        add("score", self._score[0], [f"SUM({x}{first}:{x}{last})" for x in self._columns], "total")
        add("intercept", self._tables.intercept, [f"INDEX({intercepts},{k + 1})" for k in scores])
        if (offset := self._inputs.get("offset")) is not None:
            add("offset", np.zeros(1), [f"IF(ISNUMBER({offset}),{offset},NA())"])
        values, names = self._tables.term_scores(self._example), self._model.term_names
        for name, value, locators, table in zip(names, values, self._by_term, effects, strict=True):
            rows = [working_row + locator.number - 1 for locator in locators]
            add(name, value[0], [_look_up(table, locators, rows, k, len(scores)) for k in scores])

    def _write_working(self, locator: Locator) -> None:
        feature, axis = self._model.schema.features[locator.feature], locator.axis
        inner, typed = self._example[:, locator.feature], self._inputs[locator.feature]
        [entry], [fraction] = axis.locate(inner)
        read = _typed(feature, inner[0])
        is_exact = feature.kind == "levels" or axis.n_ordinary <= entry < axis.missing
        match = entry + 1 if is_exact else 0
        values = ["" if read.value is None else read.value, match, entry + 1, fraction]
        formulas = placing_formulas(self._lookups, feature, locator, typed, self._sheet.next_row)
        cells = (Cell(x, "value", formula) for x, formula in zip(values, formulas, strict=True))
        self._sheet.add(str(feature.name), *cells)


def _look_up(table: str, locators: Sequence[Locator], rows: Sequence[int], k: int, n: int) -> str:
    """Score `k` of `n`, interpolated along each locator. `rows` hold the locators' working."""
    sizes = [*(n_listed(locator.axis) for locator in locators), n]

    def along(side: int, place: str) -> str:
        if side == len(locators):
            return f"INDEX({table},{place}{k + 1})"
        entry, fraction, stride = f"D{rows[side]}", f"E{rows[side]}", prod(sizes[side + 1 :])
        here = along(side + 1, f"{place}({entry}-1)*{stride}+")
        if not locators[side].interpolates:
            return here
        there = along(side + 1, f"{place}({entry}-({fraction}=0))*{stride}+")
        return f"({here}*(1-{fraction})+{there}*{fraction})"

    return along(0, "")


def _example_row(model: AdditiveModel) -> np.ndarray:
    """(1, features): the knot or level with the most rows."""
    row = np.full((1, len(model.schema.features)), np.nan)
    for j, main in enumerate(model.tables.mains):
        if main.axis.n_ordinary:
            entry = model.terms[j].profile.rows[: main.axis.n_ordinary].argmax()
            row[0, j] = main.axis.knots[entry] if len(main.axis.knots) else entry
    return row


def _typed(feature: Feature, inner: float) -> Cell:
    """What a user would type for an inner value."""
    if np.isnan(inner):
        return Cell(None)
    if feature.kind != "levels":
        return quantity_cells(feature, np.array([inner]))[0]
    is_pool = feature.pooled and inner == len(feature.levels) - 1
    # As text, so that a typed 007 or =A1 stays as it is.
    return Cell(cell_text(feature.pooled[0] if is_pool else feature.levels[int(inner)]), "text")
