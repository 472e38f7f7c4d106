"""Parsing and checking the numbers in a card's file."""

import os
import re
from collections.abc import Sequence
from io import BytesIO
from math import isnan, nan
from pathlib import Path

import numpy as np

from glassformer.cards.cells import BASE_RATE
from glassformer.cards.printed import Line
from glassformer.common.arguments import require_extra
from glassformer.common.messages import quote
from glassformer.data.frames.columns import as_text
from glassformer.data.frames.frame import Frame
from glassformer.data.spelling.missing import is_missing_quantity
from glassformer.data.spelling.numbers import SPACES, both_readings
from glassformer.data.spelling.wide import narrow

_UNSIGNED = rf"[\d.,'’{SPACES}]+(?:[eE][+-]?\d+)?"
# A plus before a relativity suggests a loading. Points have signs, and a base rate a currency.
_RELATIVITY = re.compile(rf"[-−–]?{_UNSIGNED}")
_POINTS = re.compile(rf"[-+−–]?{_UNSIGNED}|\({_UNSIGNED}\)")
_AMOUNT = re.compile(r"[^%+<>≤≥]+")
_ADVICE = "Type the figure itself: a relativity that is 10% above the base is 1.1."


def read_figures(frame: Frame, name: str) -> list[float | str]:
    """Each cell's number, NaN if it is empty, or the words that say what is wrong with it."""
    if name not in frame.lookup:
        return [nan] * frame.n_rows
    if isinstance(column := frame.column(name), np.ndarray) and column.dtype.kind in "iuf":
        return column.astype(float).tolist()
    distinct, codes = as_text(column).distinct
    words, mark = distinct.take(codes), frame.notation.decimal
    found: list[float | str] = []
    is_empty = is_missing_quantity(words, ())
    for word, by_point, by_comma, empty in zip(
        words.to_pylist(), *both_readings(words), is_empty, strict=True
    ):
        usual, other = (by_comma, by_point) if mark == "," else (by_point, by_comma)
        if isnan(usual) and isnan(other):
            is_fault = word and (name == "value" or not empty)
            found.append(f"must be a number, not {quote(word)}." if is_fault else nan)
        elif (
            name == "value" and abs(usual - other) > 0 and (mark is None or abs(usual) > abs(other))
        ):
            found.append(
                f"{quote(word)} could be {by_point:g} or {by_comma:g}. Write it another way."
            )
        else:
            found.append(float(other if isnan(usual) else usual))
    return found


def check_plain(line: Line, typed: str, is_points: bool) -> None:
    """`typed` is the text of its value."""
    form = _POINTS if is_points else _RELATIVITY
    if typed and not (_AMOUNT if line.term == BASE_RATE else form).fullmatch(narrow(typed)):
        raise line.refusal(f"Its value must be a plain number, not {quote(typed)}. {_ADVICE}")


def refuse_percentages(path: str | os.PathLike[str], changed: Sequence[Line]) -> None:
    """A workbook stores a typed +10% as 0.1, and only the cell's format shows it."""
    if not changed or Path(path).suffix.lower() not in (".xlsx", ".xlsm"):
        return
    require_extra("excel", "openpyxl", "Reading a changed workbook")
    import openpyxl

    book = openpyxl.load_workbook(BytesIO(Path(path).read_bytes()), read_only=True, data_only=True)
    filled = (cell for sheet in book for row in sheet for cell in row if cell.value is not None)
    found = {(f"{cell.row:,}", cell.value) for cell in filled if "%" in cell.number_format}
    for line in changed:
        if (line.row_number, line.value) in found:
            raise line.refusal(
                f"Its value is {line.value * 100:g}%, and must be a plain number. {_ADVICE} "
                "Take the per cent sign out of the cell's format too."
            )
