"""The sheet whose formulas score one row. It opens on a common value of each feature."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from glassformer.export.calendar import require_known_clocks
from glassformer.export.tables_only import Locator, distinct_locators, side_tables, term_locators
from glassformer.export.workbook.binning import binning_formulas
from glassformer.export.workbook.entries import label_cell, n_listed
from glassformer.export.workbook.example import example_row
from glassformer.export.workbook.link import cells_in, formula_in_cell, write_inverse
from glassformer.export.workbook.lookups import Lookups, with_plain_spaces
from glassformer.export.workbook.sheet import Cell, Sheet, column_letters
from glassformer.families.formulas import EXPOSURE, PREDICTION, SCORE, Leaf, SideScore
from glassformer.families.outputs import Computed, Likeliest, Output
from glassformer.model.model import AdditiveModel
from glassformer.model.outputs import output_columns
from glassformer.model.terms import name_terms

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

    def __init__(
        self,
        sheet: Sheet,
        lookups: Lookups,
        model: AdditiveModel,
        outputs: Sequence[Output] | None = None,
    ) -> None:
        require_known_clocks(model, "A workbook")
        self._sheet, self._lookups, self._model = sheet, lookups, model
        self._outputs = model.family.outputs if outputs is None else outputs
        self._tables, self._sides = model.tables, side_tables(self._outputs)
        self._all_by_term = term_locators(self._tables, *self._sides)
        self._by_term = self._all_by_term[: len(self._tables.by_term)]
        self._typed, self._example = example_row(model)
        self._score = model.score(self._example, np.zeros(1))
        self._columns = [column_letters(k + 1) for k in range(model.family.n_scores)]
        self._inputs: dict[int | str, str] = {}

    def write(self, intercepts: str, effects: Mapping[int, str]) -> None:
        """The arguments are the ranges that hold the intercepts, and each term's effects."""
        sheet = self._sheet
        sheet.add_title("Score", "Type one row into the yellow cells. An empty cell is missing.")
        self._write_inputs()
        # The upper parts refer to the lower, so their rows are counted first. A heading takes two.
        link, locators = self._model.family.link, distinct_locators(self._all_by_term)
        score_row = sheet.next_row + 2 + len(self._outputs) + 2
        n_parts, n_steps = 1 + ("offset" in self._inputs) + len(effects), len(link.inverse)
        working_row = score_row + n_parts + 3
        last_row = working_row + len(locators) - 1 + (2 + n_steps if n_steps else 0)
        self._write_outputs(score_row, last_row if n_steps else score_row, last_row + 3)
        self._write_terms(intercepts, effects, n_parts, working_row)
        sheet.add_headings("working", "read as", "exact match", "entry", "fraction")
        for locator in locators:
            self._write_working(locator)
        if n_steps:
            sheet.add_headings("from score to prediction")
            write_inverse(sheet, link, self._score, score_row)
        self._write_sides(working_row)

    def _write_inputs(self) -> None:
        sheet, schema, cells = self._sheet, self._model.schema, {}
        sheet.add_headings("input", "value", "holds")
        for j, feature in enumerate(schema.features):
            if (name := feature.column) not in cells:
                cell, hint = self._typed[name], Cell(_HINTS[feature.origin.kind], "note")
                cells[name] = sheet.add(str(name), replace(cell, style=f"{cell.style} input"), hint)
            self._inputs[j] = f"B{cells[name]}"
        for role, example in (("exposure", 1), ("offset", 0)):
            if (name := getattr(schema.roles, role)) is not None:
                row = sheet.add(str(name), Cell(example, "input"), Cell(f"the {role}", "note"))
                self._inputs[role] = f"B{row}"

    def _write_outputs(self, score_row: int, prediction_row: int, side_row: int) -> None:
        sheet, n_columns = self._sheet, self._model.family.predict(self._score).shape[1]
        cells, first = cells_in(prediction_row, n_columns), sheet.next_row + 3
        known = {SCORE: f"B{score_row}", PREDICTION: cells[0], EXPOSURE: self._per_exposure("1")}
        leaves = known | self._side_cells(side_row)
        labels = [x.labels.tolist() for x in self._outputs if isinstance(x, Likeliest)]
        values = output_columns(self._model, self._outputs, self._example)
        sheet.add_headings("output", "value", *["class"] * len(labels))
        for output in self._outputs:
            [value] = values[output.name].tolist()
            if isinstance(output, Likeliest):
                span, names = f"{cells[0]}:{cells[-1]}", f"C{first}:C{first + len(cells) - 1}"
                best = f"INDEX({names},MATCH(MAX({span}),{span},0))"
                sheet.add(output.name, Cell(label_cell(value).value, "result", best))
            elif isinstance(output, Computed):
                sheet.add(
                    output.name, Cell(value, "result", formula_in_cell(output.formula, leaves))
                )
            else:
                result = Cell(value, "result", self._per_exposure(cells[output.column]))
                sheet.add(output.name, result, *(label_cell(x[output.column]) for x in labels))

    def _side_cells(self, row: int) -> dict[Leaf, str]:
        """Each takes a heading, its total, its intercept and its terms."""
        cells: dict[Leaf, str] = {}
        for side in self._sides:
            cells[SideScore(side)], row = f"B{row}", row + len(side.by_term) + 4
        return cells

    def _write_sides(self, working_row: int) -> None:
        sheet, by_term = self._sheet, iter(self._all_by_term[len(self._by_term) :])
        for side, title in zip(self._sides, ("log of the spread", "trend's error"), strict=False):
            sheet.add_headings(title, "effect")
            parts = f"SUM(B{sheet.next_row + 1}:B{sheet.next_row + 1 + len(side.by_term)})"
            sheet.add("total", Cell(side.score(self._example)[0, 0], "effect total", parts))
            sheet.add("intercept", Cell(side.intercept[0], "effect"))
            names, values = name_terms(self._model.schema, side), side.term_scores(self._example)
            for name, term, value in zip(names, side.by_term, values, strict=True):
                listed = term.values[tuple(slice(n_listed(axis)) for axis in term.axes)]
                table = self._lookups.values(f"{name} (spread)", listed.ravel())
                formula = look_up(table, next(by_term), working_row, 0, 1)
                sheet.add(str(name), Cell(value[0, 0], "effect", formula))

    def _per_exposure(self, rate: str) -> str:
        if (exposure := self._inputs.get("exposure")) is None:
            return rate
        return f"IF(AND(ISNUMBER({exposure}),{exposure}>=0),{exposure}*{rate},NA())"

    def _write_terms(
        self, intercepts: str, effects: Mapping[int, str], n_parts: int, working_row: int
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
        values, names = list(self._tables.term_scores(self._example)), self._model.term_names
        for j, table in effects.items():
            formulas = [
                look_up(table, self._by_term[j], working_row, k, len(scores)) for k in scores
            ]
            add(names[j], values[j][0], formulas)

    def _write_working(self, locator: Locator) -> None:
        feature, axis = self._model.schema.features[locator.feature], locator.axis
        inner, typed = self._example[:, locator.feature], self._inputs[locator.feature]
        [entry], [fraction] = axis.locate(inner)
        read = self._typed[feature.column].value
        is_named = feature.kind == "levels" and entry != axis.unseen
        is_exact = is_named or axis.n_ordinary <= entry < axis.missing
        match = entry + 1 if is_exact else 0
        shown = with_plain_spaces(read) if isinstance(read, str) else "" if read is None else read
        values = [shown, match, entry + 1, fraction]
        formulas = binning_formulas(self._lookups, feature, locator, typed, self._sheet.next_row)
        cells = (Cell(x, "value", formula) for x, formula in zip(values, formulas, strict=True))
        self._sheet.add(str(feature.name), *cells)


def look_up(table: str, locators: Sequence[Locator], working_row: int, k: int, n: int) -> str:
    """Score `k` of `n`, interpolated along each locator."""
    rows = [working_row + locator.number - 1 for locator in locators]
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
