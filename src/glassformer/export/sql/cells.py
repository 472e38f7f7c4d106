"""SQL that reads a raw column as a schema does.

A cell is read, or it is missing as it is to `predict`, or it stops the query. Nothing is guessed.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from math import floor, frexp, inf, ldexp, nextafter

from glassformer.data.frames.columns import cell_text
from glassformer.data.frames.names import Name
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.coordinates import TURN, Degrees
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.export.calendar import SECONDS, part_formula
from glassformer.export.doubts import largest_fraction, shared_numbers, special_codes
from glassformer.export.spellings import (
    LARGEST_EXACT_INTEGER,
    LevelSpellings,
    is_date,
    missing_codes,
    missing_words,
    special_entries,
)
from glassformer.export.sql.dialect import SOURCE, Branches, Dialect, case
from glassformer.export.sql.formulas import formula_in_sql
from glassformer.export.sql.text import Reading, TextSteps
from glassformer.export.sql.text_numbers import read_number
from glassformer.export.sql.text_times import read_date, read_duration
from glassformer.export.sql.workings import Workings

_TEXT_READERS = {"number": read_number, "date": read_date, "duration": read_duration}
_PIECE_BITS = 14


class Reader:
    """Adds the steps that read each column to its `workings`."""

    def __init__(self, sql: Dialect, schema: Schema) -> None:
        self.workings = Workings()
        self._sql, self._schema = sql, schema
        self._dates: dict[Name, str] = {}

    def feature(self, feature: Feature, axis: Axis, name: str) -> None:
        """The step `name` holds a level's entry, or else a float with NULL for missing."""
        if feature.kind == "empty":
            self.workings.read(name, self._column(feature.column))
        elif feature.transform is not None:
            formula = part_formula(feature.transform)
            part = formula_in_sql(self._sql, formula, {SECONDS: self._date(feature.origin, name)})
            self.workings.add(name, f"coalesce(CAST({part} AS integer), {axis.missing})")
        elif feature.kind == "levels":
            self._level(feature, axis, name)
        elif feature.kind == "date":
            self.workings.add(name, self._date(feature, name))
        elif feature.degrees is not None:
            self._coordinate(
                self._quantity(feature, f"{name}_given"), feature, feature.degrees, name
            )
        elif feature.period is not None:
            value = self._quantity(feature, f"{name}_whole")
            self._within_period(value, feature, axis, name)
        else:
            self._quantity(feature, name, _held_plain_fractions(feature, axis))

    def role(self, column: Name, name: str) -> str:
        return self._quantity(Feature(column, "number"), name)

    def _column(self, name: Name) -> str:
        return f"{SOURCE}.{self._sql.identifier(str(name))}"

    def _date(self, feature: Feature, name: str) -> str:
        """A date's trend and its parts share one reading."""
        if feature.column not in self._dates:
            self._dates[feature.column] = self._quantity(feature, f"{name}_seconds")
        return self._dates[feature.column]

    def _quantity(self, feature: Feature, name: str, is_fraction: bool = False) -> str:
        """Dates and durations are seconds."""
        sql, column, work = self._sql, self._column(feature.column), self.workings
        typed: dict[str, Callable[[str], Branches]] = {
            "number": sql.typed_fraction if is_fraction else sql.typed_number,
            "date": partial(sql.typed_date, has_zone=feature.has_zone),
            "duration": sql.typed_duration,
        }
        branches = typed[feature.kind](column)
        not_typed = case(
            [(test, "NULL") for test, _ in branches], sql.stripped(sql.as_text(column))
        )
        text = work.read(f"{name}_text", not_typed)
        reading = _TEXT_READERS[feature.kind](TextSteps(sql, work, name), feature, text)
        value = self._cell(feature, text, reading)
        if branches:
            value = f"coalesce({work.read(f'{name}_typed', case(branches))}, {value})"
        if feature.kind != "number":
            return work.add(name, value)
        if (largest := largest_fraction(feature)) is None:
            return work.add(name, self._settled(value))
        value = work.add(f"{name}_fraction", self._settled(value))
        fine = [f"abs({value}) NOT BETWEEN {sql.number(nextafter(largest, inf))} AND 1.7e308"]
        fine += [f"{value} = {sql.number(code)}" for code in special_codes(feature)]
        fine += [f"{value} IS NULL", reading.has_percent or sql.truth(False)]
        failure = self._failure(feature, "percentages, such as 8% or 0.08", sql.as_text(value))
        return work.add(name, case([(" OR ".join(fine), value)], failure))

    def _failure(self, feature: Feature, wanted: str, text: str) -> str:
        start = self._sql.text(f"Column {feature.column} should hold {wanted}, but has: ")
        return self._sql.failure(f"{start} || {text}")

    def _cell(self, feature: Feature, text: str, reading: Reading) -> str:
        sql, word = self._sql, f"lower({text})"
        is_marker = sql.is_among(word, missing_words(self._schema))
        branches: Branches = [(f"{text} IS NULL OR {is_marker}", "NULL")]
        if feature.kind == "number" and feature.could_be_flag:
            truths = enumerate([("false", "no"), ("true", "yes")])
            branches += [(sql.is_among(word, words), sql.number(value)) for value, words in truths]
        failure = self._failure(feature, f"{feature.kind}s that SQL can read", text)
        if not feature.has_stray_text:
            return case(branches, f"coalesce({reading.value}, {failure})")
        branches.append((f"{reading.value} IS NOT NULL", reading.value))
        return case([*branches, (" OR ".join(reading.is_stray), "NULL")], failure)

    def _settled(self, number: str) -> str:
        number = self._sql.without_nan(number)
        for code in missing_codes(self._schema):
            number = f"nullif({number}, {self._sql.number(code)})"
        return number

    def _coordinate(self, value: str, feature: Feature, degrees: Degrees, name: str) -> None:
        sql, (low, high) = self._sql, degrees.limits
        failure = self._failure(feature, f"degrees from {low:g} to {high:g}", sql.as_text(value))
        branches = [(f"{value} = {sql.number(code)}", value) for code in special_codes(feature)]
        branches.append((f"{value} NOT BETWEEN {sql.number(low)} AND {sql.number(high)}", failure))
        if (west := degrees.west) is not None:
            branches.append((f"{value} < {sql.number(west)}", f"{value} + {sql.number(TURN)}"))
            branches.append(
                (f"{value} > {sql.number(west + TURN)}", f"{value} - {sql.number(TURN)}")
            )
        self.workings.add(name, case(branches, value))

    def _within_period(self, value: str, feature: Feature, axis: Axis, name: str) -> None:
        """An exact remainder. PostgreSQL has none for floats, so the turns come off in pieces."""
        sql, work, length = self._sql, self.workings, feature.period or 0
        period, (pieces, most_turns) = sql.number(length), _short_pieces(length)
        is_near = f"abs({value}) < {sql.number(min(most_turns * length, 1e308))}"
        turns = case([(is_near, sql.rounded("floor", f"{value} / {period}"))])
        turns = work.add(f"{name}_turns", turns)
        taken = "".join(f" - {turns} * {sql.number(piece)}" for piece in pieces)
        rest = work.add(f"{name}_rest", value + taken)
        codes = [(f"{value} = {sql.number(code)}", value) for code in special_entries(axis)]
        message = sql.text(f"Column {feature.column} is too large to place within its period: ")
        branches = [
            *codes,
            (f"{rest} < 0", f"{rest} + {period}"),
            (f"{rest} < {period}", rest),
            (f"{rest} IS NOT NULL", "0e0"),
            (f"abs({value}) <= 1.7e308", sql.failure(f"{message} || {sql.as_text(value)}")),
        ]
        work.add(name, case(branches))

    def _level(self, feature: Feature, axis: Axis, name: str) -> None:
        sql, work, column = self._sql, self.workings, self._column(feature.column)
        known = LevelSpellings.of(self._schema, feature, axis)
        cell = sql.as_iso_text(column) if any(map(is_date, feature.levels)) else sql.as_text(column)
        text = work.read(f"{name}_text", sql.stripped(f"coalesce({cell}, '')"))
        letters = work.add(f"{name}_letters", sql.respelled(text, known.folding))
        loose = {k: x for k, x in (known.loose | known.markers).items() if x != axis.unseen}
        found = [
            case([(sql.is_among(f"lower({text})", known.markers), str(axis.missing))]),
            sql.look_up(loose, sql.squeezed(f"lower(trim({letters}))")),
        ]
        if known.exact:
            found.insert(0, sql.look_up(known.exact, text))
        if known.numbers:
            number = work.add(f"{name}_number", sql.text_number(sql.replaced(text, {",": "."})))
            found.append(self._number_entry(number, known.numbers))
        entry = f"coalesce({', '.join(found)}, {axis.unseen})"
        if shared := shared_numbers(self._schema, feature, axis):
            typed = work.read(f"{name}_typed", case(sql.typed_number(column)))
            is_lost = " OR ".join(f"{typed} = {sql.number(number)}" for number in shared)
            failure = self._failure(feature, "text, since levels differ only in spelling", text)
            entry = case([(is_lost, f"CAST({failure} AS integer)")], entry)
        work.add(name, entry)

    def _number_entry(self, number: str, entries: Mapping[float, int]) -> str:
        sql, fractions = self._sql, defaultdict(list)
        whole = {cell_text(key): entry for key, entry in entries.items() if key.is_integer()}
        for key in (key for key in entries if not key.is_integer()):
            fractions[entries[key]].append(f"{number} = {sql.number(key)}")
        branches = [(" OR ".join(tests), str(entry)) for entry, tests in fractions.items()]
        if whole:
            is_small = f"abs({number}) < {sql.number(LARGEST_EXACT_INTEGER)}"
            is_whole = f"{is_small} AND {number} = {sql.rounded('floor', number)}"
            branches.insert(0, (is_whole, sql.look_up(whole, sql.whole_text(number))))
        return case(branches)


def _held_plain_fractions(feature: Feature, axis: Axis) -> bool:
    is_plain = feature.kind == "number" and not (feature.marks or feature.has_stray_text)
    return is_plain and bool((axis.knots % 1).any())


def _short_pieces(number: float) -> tuple[list[float], float]:
    """Floats of few bits that sum to it, and how large a whole factor leaves each of them exact."""
    pieces, widest = [], 0
    while number:
        fraction, exponent = frexp(number)
        bits = floor(ldexp(fraction, _PIECE_BITS))
        widest = max(widest, (bits // (bits & -bits)).bit_length())
        pieces.append(ldexp(bits, exponent - _PIECE_BITS))
        number -= pieces[-1]
    return pieces, LARGEST_EXACT_INTEGER / 2**widest
