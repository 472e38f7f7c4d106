"""The link's inverse as formulas: a row for each of its steps, with a cell for each column."""

from collections.abc import Mapping
from typing import assert_never

import numpy as np

from glassformer.export.tables_only import SMALLEST_LOG, differences
from glassformer.export.workbook.sheet import Cell, Sheet, column_letters
from glassformer.families.formulas import Formula, Leaf, Operation, translate
from glassformer.families.links import (
    LARGEST_LOG_MEAN,
    Differences,
    Exp,
    Link,
    Logistic,
    Softmax,
    Spread,
    Step,
)

_OPERATIONS: dict[Operation, str] = {
    "+": "({}+{})",
    "-": "({}-{})",
    "*": "({}*{})",
    "/": "({}/{})",
    "power": "POWER({},{})",
    "max": "MAX({},{})",
    "min": "MIN({},{})",
    "exp": f"EXP(MAX({SMALLEST_LOG},MIN({{}},{LARGEST_LOG_MEAN})))",
    "log": "LN({})",
    "floor": "INT({})",
    "ceil": "(-INT(-{}))",
}


def write_inverse(sheet: Sheet, link: Link, score: np.ndarray, score_row: int) -> None:
    """`score` is the example's, and stands in `score_row`. Each row reads the one before."""
    row = score_row
    for step in link.inverse:
        formulas = _formulas(step, cells_in(row, score.shape[1]))
        score = step(score)
        cells = (Cell(x, "value", formula) for x, formula in zip(score[0], formulas, strict=True))
        row = sheet.add(type(step).__name__.lower(), *cells)


def cells_in(row: int, count: int) -> list[str]:
    """The first cells after a row's label."""
    return [f"{column_letters(k + 1)}{row}" for k in range(count)]


def formula_in_cell(formula: Formula, known: Mapping[Leaf, str]) -> str:
    """`known` spells every leaf that is not a number."""
    return translate(
        formula,
        lambda x: repr(x).removesuffix(".0") if isinstance(x, float) else known[x],
        lambda operation, operands: _OPERATIONS[operation].format(*operands),
    )


def _formulas(step: Step, cells: list[str]) -> list[str]:
    match step:
        case Exp():
            return [_OPERATIONS["exp"].format(x) for x in cells]
        case Spread():
            lines = zip(step.slopes, step.constants, strict=True)
            return [f"{cells[0]}*{slope}+{constant}" for slope, constant in lines]
        case Softmax():
            span = f"{cells[0]}:{cells[-1]}"
            all_odds = f"SUMPRODUCT(EXP({span}-MAX({span})))"
            return [f"EXP({x}-MAX({span}))/{all_odds}" for x in cells]
        case Logistic():
            return [f"1/(1+{x})" for x in _formulas(Exp(), [f"-{x}" for x in cells])]
        case Differences():
            return differences(cells)
        case _:
            assert_never(step)
