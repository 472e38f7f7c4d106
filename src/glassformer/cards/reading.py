"""Taking a card's file back, after a person and a spreadsheet have had it."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import isnan, nan
from typing import Any

import numpy as np

from glassformer.cards import cells
from glassformer.cards.changes import after_changes
from glassformer.cards.labels import AND, is_range
from glassformer.cards.printed import MOST_LINES, Line, Printed, Scale
from glassformer.cards.scorer import COLUMNS, Scorer
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, one_line, quietly, quote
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
from glassformer.files.opening import read_with_places
from glassformer.storage.archive import Json, typed

_NEEDED = COLUMNS[:3]
_SETTINGS = {loose_name(name): name for name in (*cells.SETTINGS, cells.CONTINUED)}

Places = Callable[[int], str] | None


@dataclass(frozen=True)
class _Row:
    line: Line
    holds: str
    check: str


def read_card(path: str | os.PathLike[str]) -> Scorer:
    # What a table's reader skips or guesses is checked again below, as a card.
    with quietly():
        frame, place = read_with_places(path, FileOptions(expected=_NEEDED))
    if not any(name in frame.lookup for name in _NEEDED):  # most likely the rows, out of turn
        raise InputError(
            f"{path} is not a glassformer model, nor a card, whose columns begin term, band, value."
        )
    try:
        return card_from(frame, place)
    except InputError as error:
        raise InputError(f"Cannot read the card {path}. {error}") from error


def card_from(frame: Frame, place: Places = None) -> Scorer:
    rows = _with_terms_matched(_joined(_rows(frame, place)))
    bands = [row for row in rows if row.line.term not in cells.SETTINGS]
    scorer = Scorer(_printed(bands, [row for row in rows if row.line.term in cells.SETTINGS]))
    return after_changes(scorer, [row.line for row in bands], [row.check for row in bands])


def _rows(frame: Frame, place: Places) -> Iterator[_Row]:
    if is_garbled := cells.GARBLED_TERM in frame.names:
        names = ("term" if name == cells.GARBLED_TERM else name for name in frame.names)
        frame = replace(frame, names=tuple(names))
    if absent := [name for name in (*_NEEDED, "holds") if name not in frame.lookup]:
        raise InputError(
            f"A card has the columns term, band, value and holds. It lacks {listing(absent)}. "
            "Start from a file that `to_csv` or `to_excel` wrote, and keep those columns."
        )
    if frame.n_rows > 2 * MOST_LINES:
        raise InputError(f"It has {frame.n_rows:,} rows, and a card at most {MOST_LINES:,}.")
    texts = [_texts(frame, name) for name in ("term", "band", "holds", "check")]
    if is_garbled:
        texts = [[*map(cells.ungarbled, column)] for column in texts]
    figures = {name: _figures(frame, name) for name in COLUMNS[2:]}
    above = ""
    for k, (term, band, holds, check) in enumerate(zip(*texts, strict=True)):
        is_bare = not holds and all(column[k] != column[k] for column in figures.values())
        term = _SETTINGS.get(loose_name(term), term)
        if not band and (not term or (is_bare and term not in _SETTINGS.values())):
            continue  # a total, a heading or a remark
        line = Line(term or above, band, nan, place=place and partial(place, k))
        if not term and check.lower() != cells.check_of(line):  # merged cells leave it empty
            raise replace(line, term="").refusal("It has no term.")
        above = line.term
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


def _with_terms_matched(rows: list[_Row]) -> list[_Row]:
    """A row that a person added may spell its term in another case."""
    known = {row.line.term for row in rows if row.holds}
    loose = {loose_name(term): term for term in sorted(known)}
    return [
        replace(row, line=replace(row.line, term=loose.get(loose_name(term), term)))
        if (term := row.line.term) not in known
        else row
        for row in rows
    ]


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


def _typed(row: _Row, fixed: dict[str, Any], kind: Any, usual: Json | None = None) -> Any:
    with row.line.blamed():
        more = cells.read_details(row.holds)[1]
        try:
            return typed((usual or {}) | more | fixed, kind)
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
            feature = _typed(row, {"kind": kind}, Feature, cells.USUAL_FEATURE | {"name": term})
            # `holds` gives a name that is a number, and a person may since have renamed the term.
            found[term] = feature if str(feature.name) == term else replace(feature, name=term)
    return found
