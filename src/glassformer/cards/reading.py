"""Reading and checking a card's file, which may have been edited in a spreadsheet."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import nan
from typing import Any

import numpy as np

from glassformer.cards import cells
from glassformer.cards.by_hand import since_fitted, since_written
from glassformer.cards.changes import after_changes, refuse_lost_decimal_mark
from glassformer.cards.continued import joined
from glassformer.cards.figures import check_plain, read_figures, refuse_percentages
from glassformer.cards.first_version import upgraded
from glassformer.cards.labels import AND, is_range
from glassformer.cards.printed import MOST_LINES, Line, Monotone, Printed, Scale
from glassformer.cards.record import read_record
from glassformer.cards.scorer import COLUMNS, Scorer
from glassformer.cards.stamps import VERSION, Format, Row, Stamp, key_of
from glassformer.cards.writing import as_written
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, one_line, quietly
from glassformer.data.frames.columns import as_text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import loose_name
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Roles, Schema
from glassformer.families.base import Family
from glassformer.families.binomial import Binomial
from glassformer.families.registry import FAMILY_TYPES, saved_type
from glassformer.files.opening import read_with_places
from glassformer.files.options import FileOptions
from glassformer.model.histograms import ScoreCounts
from glassformer.storage.archive import Json, typed

_NEEDED = COLUMNS[:3]
_SETTINGS = {loose_name(name): name for name in (*cells.SETTINGS, cells.CONTINUED, cells.HISTORY)}

Places = Callable[[int], str] | None


def read_card(path: str | os.PathLike[str]) -> Scorer:
    # What a table's reader skips or guesses is checked again below, as a card.
    with quietly():
        frame, place = read_with_places(path, FileOptions(expected=_NEEDED))
    if not any(name in frame.lookup for name in _NEEDED):  # most likely the rows, out of turn
        raise InputError(
            f"{path} is not a glassformer model, nor a card, whose columns begin term, band, value."
        )
    try:
        return card_from(frame, place, path)
    except InputError as error:
        raise InputError(f"Cannot read the card {path}. {error}") from error


def card_from(frame: Frame, place: Places = None, path: str | os.PathLike[str] = "") -> Scorer:
    found = list(_rows(frame, place))
    record = read_record([(x.line.band, x.holds) for x in found if x.line.term == cells.HISTORY])
    rows = _with_terms_matched(
        _in_todays_format([x for x in found if x.line.term != cells.HISTORY])
    )
    refuse_percentages(path, [row.line for row in rows if row.may_be_typed])
    bands = [row for row in rows if row.line.term not in cells.SETTINGS]
    scorer = Scorer(_printed(bands, [row for row in rows if row.line.term in cells.SETTINGS]))
    printed = after_changes(scorer, bands).printed
    if record.written is None:
        by_hand = since_fitted(printed)
    else:
        by_hand = since_written(record.written, as_written(printed), [x.stamp.key for x in bands])
    return Scorer(replace(printed, history=(*record.steps, *by_hand)))


def _rows(frame: Frame, place: Places) -> Iterator[Row]:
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
    texts = [_texts(frame, name) for name in ("term", "band", "holds", "check", "value")]
    if is_garbled:
        texts = [[*map(cells.ungarbled, column)] for column in texts]
    figures = {name: read_figures(frame, name) for name in COLUMNS[2:]}
    above, is_points = "", loose_name(cells.TOWARD) in map(loose_name, texts[0])
    for k, (term, band, holds, check, value) in enumerate(zip(*texts, strict=True)):
        is_bare = not holds and all(column[k] != column[k] for column in figures.values())
        term = _SETTINGS.get(loose_name(term), term)
        if term == cells.HISTORY or (above == cells.HISTORY and not (term or check or value)):
            above = cells.HISTORY  # whatever became of its cells, it must not stop the card
            yield Row(Line(above, band, nan), holds, Stamp())
            continue
        if not band and (not term or (is_bare and term not in _SETTINGS.values())):
            continue  # a total, a heading or a remark
        line = Line(term or above, band, nan, place=place and partial(place, k))
        with line.blamed():
            stamp = Stamp.read(check)
        if not term and stamp.key != key_of(line):  # merged cells leave it empty
            raise replace(line, term="").refusal("It has no term.")
        above = line.term
        for name, column in figures.items():
            if isinstance(column[k], str):
                raise line.refusal(f"Its {name} {column[k]}")
        check_plain(line, value, is_points)
        numbers: dict[str, Any] = {name: column[k] for name, column in figures.items()}
        yield Row(replace(line, **numbers), holds, stamp)


def _texts(frame: Frame, name: str) -> list[str]:
    if name not in frame.lookup:
        return [""] * frame.n_rows
    words, codes = as_text(frame.column(name)).distinct
    return [cells.unguarded(word) for word in words.take(codes).to_pylist()]


def _in_todays_format(rows: list[Row]) -> list[Row]:
    """With each band in one row, once every setting that the card needs is known to be there."""
    given = {row.line.term: row for row in rows}
    if cells.FORMAT not in given:
        _require(given, [cells.FORMAT] * any(row.stamp.rows for row in rows))
        return upgraded(rows)
    row = given[cells.FORMAT]
    with row.line.blamed():
        if (version := cells.read_details(row.holds)[1].get("version", VERSION)) != VERSION:
            raise InputError(f"It is of version {version}. Upgrade glassformer to read it.")
    _require(given, _typed(row, {}, Format).needs)
    return joined(rows)


def _require(given: dict[str, Row], names: Sequence[str]) -> None:
    if absent := [name for name in names if name not in given]:
        raise InputError(
            f"It lacks the rows {listing(absent)}. Start from a file that `to_csv` or `to_excel` "
            "wrote, and keep the rows whose terms are in brackets."
        )


def _with_terms_matched(rows: list[Row]) -> list[Row]:
    """A row that a person added may spell its term in another case."""
    known = {row.line.term for row in rows if row.holds}
    loose = {loose_name(term): term for term in sorted(known)}
    return [
        replace(row, line=replace(row.line, term=loose.get(loose_name(term), term)))
        if (term := row.line.term) not in known
        else row
        for row in rows
    ]


def _printed(bands: list[Row], settings: list[Row]) -> Printed:
    given: dict[str, Row] = {}
    for row in settings:
        if given.setdefault(row.line.term, row) is not row and row.line.term != cells.NOTE:
            raise row.line.refusal("It is repeated.")
    needed = [cells.TOWARD, *cells.SCALE] if cells.TOWARD in given else [cells.BASE_RATE]
    _require(given, [*needed, cells.FAMILY])
    family = _family(given[cells.FAMILY], "scorecard" if cells.TOWARD in given else "rating table")
    printed = Printed(
        tuple(row.line for row in bands),
        _holds(bands),
        _schema(given),
        family,
        given[cells.TARGET].line.band if cells.TARGET in given else None,
        notes=tuple(row.line.band for row in settings if row.line.term == cells.NOTE),
        changed={
            term: row.stamp.fitted
            for term, row in given.items()
            if row.may_be_typed and row.stamp.fitted is not None
        },
        counts=_counts(given[cells.COUNTS]) if cells.COUNTS in given else None,
        cap=_cap(given[cells.CAP]) if cells.CAP in given else None,
        monotone=_monotone(given[cells.MONOTONE]) if cells.MONOTONE in given else {},
        is_weighted=cells.WEIGHT in given,
        weight_name=(given[cells.WEIGHT].line.band or None) if cells.WEIGHT in given else None,
    )
    if cells.TOWARD in given:
        return replace(printed, scale=_scale(given, family))
    line = given[cells.BASE_RATE].line
    if not 0 < line.value < np.inf:
        raise line.refusal("The base rate must be a positive number.")
    refuse_lost_decimal_mark(line, printed.changed.get(cells.BASE_RATE, nan))
    return replace(printed, base_rate=line.value)


def _monotone(row: Row) -> dict[str, Monotone]:
    return _typed(row, {}, dict[str, Monotone])


def _cap(row: Row) -> float:
    with suppress(ValueError):
        if 0 < (cap := float(row.line.band.removeprefix("at"))) < np.inf:
            return cap
    raise row.line.refusal("It must give a positive amount under `band`, as in: at 100000.")


def _counts(row: Row) -> ScoreCounts | None:
    with row.line.blamed():
        lists = cells.read_details(row.holds)[1]
        try:
            return ScoreCounts.from_arrays({name: np.array(x, float) for name, x in lists.items()})
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"Its cell under `holds` is damaged: {one_line(error)}") from error


def _typed(row: Row, fixed: dict[str, Any], kind: Any, usual: Json | None = None) -> Any:
    with row.line.blamed():
        more = cells.read_details(row.holds)[1]
        try:
            return typed((usual or {}) | more | fixed, kind)
        except (ValueError, TypeError) as error:
            raise InputError(f"Its cell under `holds` is damaged: {one_line(error)}") from error


def _family(row: Row, kind: str) -> Family:
    name = row.line.band.lower()
    family = _typed(row, {}, saved_type(name, "log")) if name in FAMILY_TYPES else None
    if family is None or family.name != name or family.card != kind:
        raise row.line.refusal(f"This family, with these parameters, cannot make a {kind}.")
    return family


def _schema(given: dict[str, Row]) -> Schema:
    schema = (
        _typed(given[cells.INPUT], {"features": ()}, Schema) if cells.INPUT in given else Schema(())
    )
    names = {role: given[key].line.band for key, role in cells.ROLES.items() if key in given}
    if blank := [
        given[key].line for key in cells.ROLES if key in given and not given[key].line.band
    ]:
        raise blank[0].refusal("It must name a column, under `band`.")
    own = {str(name): name for name in schema.columns}
    return replace(schema, roles=Roles(**{role: own.get(x, x) for role, x in names.items()}))


def _scale(given: dict[str, Row], family: Family) -> Scale:
    for key in (cells.BASE_RATE, *cells.ROLES):
        is_trials = cells.ROLES.get(key) == "exposure" and isinstance(family, Binomial)
        if key in given and key != cells.ROW_COUNTS and not is_trials:
            raise given[key].line.refusal("A scorecard has no such setting.")
    toward = given[cells.TOWARD].line
    with toward.blamed():
        scale = Scale(int(family.aims(toward.band, np.zeros((1, 1)))[1][0] > 0), 0, 1, 1)
    for key, name in cells.SCALE.items():
        with given[key].line.blamed():
            scale = replace(scale, **{name: given[key].line.value})  # type: ignore[arg-type]
    return scale


def _holds(bands: list[Row]) -> dict[str, Feature]:
    """How each main's column is read. For a term that a person added, its bands show that."""
    by_term: dict[str, list[Row]] = {}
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
