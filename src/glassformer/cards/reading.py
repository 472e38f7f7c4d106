"""Taking a card's file back, after a person and a spreadsheet have had it."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isnan, nan
from typing import Any

import numpy as np

from glassformer.cards import cells
from glassformer.cards.labels import AND, is_range
from glassformer.cards.printed import MOST_LINES, Line, Printed, Scale
from glassformer.cards.scorer import COLUMNS, Scorer
from glassformer.common.errors import InputError, InputWarning
from glassformer.common.messages import counted, listing, one_line, quote, warn
from glassformer.data.frames.columns import as_text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import loose_name
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Roles, Schema
from glassformer.data.spelling.missing import is_missing_quantity
from glassformer.data.spelling.numbers import both_readings
from glassformer.families.base import Family
from glassformer.families.registry import FAMILY_TYPES
from glassformer.files.header import FileOptions
from glassformer.files.opening import read_frame
from glassformer.storage.archive import typed

_NEEDED = COLUMNS[:3]
_SETTINGS = {loose_name(name): name for name in (*cells.SETTINGS, cells.CONTINUED)}
_FAR_OFF = 500


@dataclass(frozen=True)
class _Row:
    line: Line
    holds: str
    check: str


def read_card(path: str | os.PathLike[str]) -> Scorer:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InputWarning)
        frame = read_frame(path, FileOptions(expected=_NEEDED))
    # Rows are known by their numbers only if none was passed over.
    is_numbered = not any(str(each.message).startswith("Skipped") for each in caught)
    try:
        return card_from(frame, is_numbered)
    except InputError as error:
        raise InputError(f"Cannot read the card {path}. {error}") from error


def card_from(frame: Frame, is_numbered: bool = False) -> Scorer:
    rows = _joined(_rows(frame, is_numbered))
    bands = [row for row in rows if row.line.term not in cells.SETTINGS]
    scorer = Scorer(_printed(bands, [row for row in rows if row.line.term in cells.SETTINGS]))
    _warn_of_slips(scorer, bands)
    return _without_stale_experience(scorer, bands)


def _rows(frame: Frame, is_numbered: bool) -> Iterator[_Row]:
    if absent := [name for name in _NEEDED if name not in frame.lookup]:
        raise InputError(
            f"A card has the columns term, band and value. It lacks {listing(absent)}."
        )
    if frame.n_rows > 2 * MOST_LINES:
        raise InputError(f"It has {frame.n_rows:,} rows, and a card at most {MOST_LINES:,}.")
    texts = [_texts(frame, name) for name in ("term", "band", "holds", "check")]
    figures = {name: _figures(frame, name) for name in COLUMNS[2:]}
    for k, (term, band, holds, check) in enumerate(zip(*texts, strict=True)):
        term = _SETTINGS.get(loose_name(term), term)
        line = Line(term, band, nan, place=k + 2 if is_numbered else None)
        if not term and not band:
            continue  # a total or a remark beside the card
        if not term:
            raise line.refusal("It has no term.")
        for name, column in figures.items():
            if isinstance(column[k], str):
                raise line.refusal(f"Its {name} {column[k]}")
        numbers: dict[str, Any] = {name: column[k] for name, column in figures.items()}
        yield _Row(replace(line, **numbers), holds, check)


def _texts(frame: Frame, name: str) -> list[str]:
    if name not in frame.lookup:
        return [""] * frame.n_rows
    words, codes = as_text(frame.column(name)).distinct
    return [cells.unguarded(word) for word in words.take(codes).to_pylist()]


def _figures(frame: Frame, name: str) -> list[float | str]:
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


def _joined(rows: Iterator[_Row]) -> list[_Row]:
    found: list[_Row] = []
    for row in rows:
        if row.line.term == cells.CONTINUED and found:
            line = replace(found[-1].line, band=f"{found[-1].line.band} {row.line.band}")
            found[-1] = replace(found[-1], line=line)
        else:
            found.append(row)
    return found


def _printed(bands: list[_Row], settings: list[_Row]) -> Printed:
    given: dict[str, _Row] = {}
    for row in settings:
        if given.setdefault(row.line.term, row) is not row and row.line.term != cells.NOTE:
            raise row.line.refusal("It is repeated.")
    needed = [cells.TOWARD, *cells.SCALE] if cells.TOWARD in given else [cells.BASE_RATE]
    if absent := [name for name in (*needed, cells.FAMILY) if name not in given]:
        raise InputError(
            f"It lacks the rows {listing(absent)}. Start from a file that `to_csv` or `to_excel` "
            "wrote, and keep the rows whose terms are in brackets."
        )
    family = _family(given[cells.FAMILY], "scorecard" if cells.TOWARD in given else "rating table")
    printed = Printed(
        tuple(row.line for row in bands),
        _holds(bands),
        _schema(given),
        family,
        given[cells.TARGET].line.band if cells.TARGET in given else None,
        notes=tuple(row.line.band for row in settings if row.line.term == cells.NOTE),
    )
    if cells.TOWARD in given:
        return replace(printed, scale=_scale(given, family))
    line = given[cells.BASE_RATE].line
    if not 0 < line.value < np.inf:
        raise line.refusal("The base rate must be a positive number.")
    return replace(printed, base_rate=line.value)


def _typed(row: _Row, fixed: dict[str, Any], kind: Any) -> Any:
    with row.line.blamed():
        more = cells.read_details(row.holds)[1]
        try:
            return typed(more | fixed, kind)
        except (ValueError, TypeError) as error:
            raise InputError(f"Its cell under `holds` is damaged: {one_line(error)}") from error


def _family(row: _Row, kind: str) -> Family:
    name = row.line.band.lower()
    family = _typed(row, {}, FAMILY_TYPES[name]) if name in FAMILY_TYPES else None
    if family is None or family.name != name or family.card != kind:
        raise row.line.refusal(f"This family, with these parameters, cannot make a {kind}.")
    return family


def _schema(given: dict[str, _Row]) -> Schema:
    schema = (
        _typed(given[cells.INPUT], {"features": ()}, Schema) if cells.INPUT in given else Schema(())
    )
    names = {role: given[key].line.band for key, role in cells.ROLES.items() if key in given}
    own = {str(name): name for name in schema.columns}
    return replace(schema, roles=Roles(**{role: own.get(x, x) for role, x in names.items()}))


def _scale(given: dict[str, _Row], family: Family) -> Scale:
    for key in (cells.BASE_RATE, *cells.ROLES):
        if key in given:
            raise given[key].line.refusal("A scorecard has no such setting.")
    toward = given[cells.TOWARD].line
    with toward.blamed():
        scale = Scale(int(family.aims(toward.band, np.zeros((1, 1)))[1][0] > 0), 0, 1, 1)
    for key, name in cells.SCALE.items():
        with given[key].line.blamed():
            scale = replace(scale, **{name: given[key].line.value})  # type: ignore[arg-type]
    return scale


def _holds(bands: list[_Row]) -> dict[str, Feature]:
    """How each main's column is read. For a term that a person added, its bands show that."""
    by_term: dict[str, list[_Row]] = {}
    for row in bands:
        by_term.setdefault(row.line.term, []).append(row)
    found = {}
    for term, rows in by_term.items():
        row = next((each for each in rows if each.holds), rows[0])
        kind = row.holds.partition("{")[0].strip().lower()
        if not kind and AND in term and any(AND in each.line.band for each in rows):
            kind = "pair"
        elif not kind:
            kind = "number" if any(is_range(each.line.band) for each in rows) else "levels"
        if kind not in ("number", "date", "duration", "levels", "pair"):
            raise row.line.refusal("`holds` must be number, date, duration, levels or pair.")
        if kind != "pair":
            found[term] = _typed(row, {"name": term, "kind": kind}, Feature)
    return found


def _warn_of_slips(scorer: Scorer, bands: list[_Row]) -> None:
    """A spreadsheet that takes the decimal point for grouping turns 1.234 into 1234."""
    if scorer.printed.scale is None:
        for line in (row.line for row in bands):
            if line.value >= _FAR_OFF:
                warn(f"{line.name} has the relativity {line.value:g}. Check its decimal mark.")
                return


def _without_stale_experience(scorer: Scorer, bands: list[_Row]) -> Scorer:
    lines, stale = list(scorer.printed.lines), []
    for k, (line, row) in enumerate(zip(lines, bands, strict=True)):
        if row.check and row.check.lower() != cells.check_of(line):
            lines[k] = Line(line.term, line.band, line.value)
            stale.append(line.term)
    if not stale:
        return scorer
    terms = listing(list(dict.fromkeys(stale)))
    warn(
        f"The bands changed in {counted(len(stale), 'row')}, of {terms}. "
        "Their limits, weights and experience were those of the old bands, and are left empty."
    )
    return Scorer(replace(scorer.printed, lines=tuple(lines)))
