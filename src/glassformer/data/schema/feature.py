"""A feature's type, levels and range, and reading it from new rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, number, quote, warn
from glassformer.data.frames.columns import Column, Notation, Text, as_text, cell_text
from glassformer.data.frames.names import Name
from glassformer.data.frames.tally import Said, warn_of_rows, warn_of_share, warn_of_words
from glassformer.data.schema.calendar import Transform, are_bare_days, calendar_part
from glassformer.data.schema.coordinates import Degrees
from glassformer.data.schema.ranges import WIDTHS_EXTRAPOLATED, Fences
from glassformer.data.spelling.centuries import CENTURIES, SHORT_YEARS, century_around
from glassformer.data.spelling.clocks import has_zone, wall_clock
from glassformer.data.spelling.dates import DateHabit
from glassformer.data.spelling.days import FIRST_SHORT_YEAR
from glassformer.data.spelling.decimal_marks import Habit, sizes_in
from glassformer.data.spelling.float32 import snapped, twins
from glassformer.data.spelling.levels import UNSEEN, Level, LevelIndex
from glassformer.data.spelling.numbers import DECIMAL_COMMA, PERCENT, SYMBOLS, are_whole
from glassformer.data.spelling.parsed import Parsed
from glassformer.data.spelling.per_cent import check_bare_numbers, check_percentages
from glassformer.data.spelling.quantities import (
    STRAY_WORDS,
    Quantity,
    check_all_read,
    first_unread,
    parse_quantity,
    unread_with_digits,
    with_truth_values,
)

Kind = Literal["number", "date", "duration", "levels", "empty"]
Role = Literal["fixed", "random", "spatial"]

STRAY_TEXT = "stray text"
"""A topic in a `Tally`, beside a column's name."""

_MOST_SECONDS = 9e12  # what a count of microseconds can hold


@dataclass(frozen=True)
class Feature:
    """What a model reads from one column: its values, or a part of its dates.

    Attributes:
        name: The name of its term. The column's name is ``column``.
        levels: In order. If any are ``pooled``, the last one stands for them all.
        special: Codes that are not quantities, such as -7 for "no record".
        has_missing: Whether any value was missing at fit.
        has_stray_text: Whether some text among the numbers or dates was taken as missing at fit.
        written_as: How the text was written at fit: the order of a date, or per cent signs.
        ordered: Whether the order of the levels means something.
        source: The column of dates, if this is a part of them.
        transform: Which part.
        period: After this the values come round again, so that the table's ends meet.
        zone: The clock that a part of a date follows. None is UTC.
        century: The first of the hundred years that a year of two digits can mean.
        marks: What the text showed at fit beyond plain numbers. None if not recorded.
        span: The lowest and the highest ordinary value at fit.
        fences: Beyond these, new values are unlike those at fit.
        unheld: Levels that have a place in the order, though no row held them at fit.
        rare_share: The share of the rows at fit whose levels it does not name.
        pools_unseen: Whether the last level stands for those, and so for any that it does not name.
        has_zone: Whether its dates came with a zone at fit. None if not recorded.
        is_whole: Whether it held only whole numbers, some of three digits or more.
        role: The argument that named it, if any of these three did.
        is_line: Whether its table is a straight line, as a fixed number's is.
        surface: The name of the spatial term that it is a coordinate of.
        extrapolated_to: The lowest and the highest value that its trend goes on to, if it does.
        degrees: How such a coordinate is read.
    """

    name: Name
    kind: Kind
    levels: tuple[Level, ...] = ()
    special: tuple[float, ...] = ()
    has_missing: bool = False
    pooled: tuple[Level, ...] = ()
    has_stray_text: bool = False
    written_as: str | None = None
    ordered: bool = False
    source: Name | None = None
    transform: Transform | None = None
    period: float | None = None
    zone: str | None = None
    century: int | None = None
    marks: tuple[str, ...] | None = None
    span: tuple[float, float] | None = None
    fences: Fences | None = None
    unheld: tuple[Level, ...] = ()
    rare_share: float = 0.0
    pools_unseen: bool = False
    has_zone: bool | None = None
    is_whole: bool = False
    role: Role | None = None
    is_line: bool = False
    surface: str | None = None
    extrapolated_to: tuple[float, float] | None = None
    degrees: Degrees | None = None

    @property
    def column(self) -> Name:
        """The name of the column that it reads."""
        return self.name if self.source is None else self.source

    @property
    def origin(self) -> "Feature":
        """Its column with no transform: the dates, for a part of them."""
        if self.transform is None:
            return self
        plain = replace(self, source=None, transform=None, period=None, zone=None, ordered=False)
        return replace(plain, name=self.column, kind="date", levels=(), unheld=())

    @property
    def is_longitude(self) -> bool:
        return self.degrees is not None and self.degrees.west is not None

    @property
    def has_order(self) -> bool:
        """Whether its levels run from low to high, as ordered levels and booleans do."""
        return self.ordered or (bool(self.levels) and all(type(x) is bool for x in self.levels))

    @property
    def reads_limits(self) -> bool:
        """Whether <1 is a number. A model that learnt it as missing must go on taking it so."""
        return self.kind == "number" and not (self.has_stray_text and self.marks is None)

    @property
    def could_be_flag(self) -> bool:
        """Whether true and false are 1 and 0 among its numbers."""
        low, high = self.span or (0, 1)
        return low >= 0 and high <= 1 and not self.has_stray_text

    @property
    def habit(self) -> Habit | DateHabit:
        """All that the fit settled about reading one of its cells alone."""
        marks = self.marks or ()
        if self.kind == "date":
            return DateHabit(self.written_as, CENTURIES in marks)
        is_recorded = self.marks is not None and (self.span, self.period) != (None, None)
        mark = "," if DECIMAL_COMMA in marks else "." if is_recorded else None
        return Habit(mark, sizes_in(self.span), self.is_whole, SYMBOLS in marks, self.special)

    def read(self, column: Column, notation: Notation) -> np.ndarray:
        """The column as float64: quantities or level codes, with NaN for missing.

        A cell's value never depends on the other cells.
        """
        if self.transform is not None:
            return self.transformed(self.origin.read(column, notation), column)
        if self.kind == "empty":
            return np.full(len(column), np.nan)
        if self.kind == "levels":
            values = self._read_levels(column, notation)
        else:
            values = self.settled(self._read_quantity(column, self.kind, notation))
            self._check_range(values)
        is_news = not self.has_missing and self.role != "random"  # no group is a new group
        if is_news and (count := int(np.isnan(values).sum())):
            warn_of_rows(("missing", self.name), count, self._say_missing)
        return values

    def transformed(self, values: np.ndarray, column: Column) -> np.ndarray:
        """Its own values, from those that its ``origin`` read in the column."""
        if self.transform is None:
            return values
        clock = wall_clock(values, column, self.zone)
        if self.transform == "hour" and self._had_hours and are_bare_days(clock):
            warn(
                f"Column {quote(self.column)} has dates with no time of day, so "
                f"{quote(self.name)} scores them as midnight."
            )
        codes = calendar_part(clock, self.transform)
        self._check_held(codes)
        return codes

    def settled(self, values: np.ndarray) -> np.ndarray:
        """Quantities with each special code made exact, and the rest within any period."""
        values = snapped(values, twins(self.special))
        if self.degrees is not None:
            return self.degrees.read(values, self.name, self.special)
        if self.period is None:
            return values
        with np.errstate(invalid="ignore"):
            turned = values % self.period
        turned[turned == self.period] = 0.0  # a hair below zero rounds up to the period
        return np.where(np.isin(values, self.special), values, turned)

    def plain_codes(self, notation: Notation) -> dict[str, float]:
        """The code of each level that `read` takes by its own name, with no warning or error."""
        index, unheld = self._level_index, set(self.unheld)
        words = [cell_text(level).strip() for level in self.levels if level not in unheld]
        codes = index.codes(words, notation, self.has_missing).tolist()
        return {
            word: code
            for word, code in zip(words, codes, strict=True)
            if code >= 0 and not index.is_shared(word)
        }

    def display(self, values: np.ndarray) -> pd.Index:
        """Inner numbers as the user knows them: numbers, dates, durations or levels."""
        values = np.asarray(values, dtype=np.float64)
        if self.kind == "levels":
            shown = [self.levels[int(code)] if code >= 0 else np.nan for code in values]
            return pd.Index(shown, dtype=object, name=self.name)
        if self.kind not in ("date", "duration"):
            return pd.Index(values, name=self.name)
        microseconds = np.round(np.clip(values, -_MOST_SECONDS, _MOST_SECONDS) * 1e6)
        spans = microseconds.astype("m8[us]")
        return pd.Index(spans.view("M8[us]") if self.kind == "date" else spans, name=self.name)

    @property
    def _had_hours(self) -> bool:
        return self.unheld != self.levels[1:]

    @cached_property
    def _level_index(self) -> LevelIndex:
        alone = self.levels[:-1] if self.pooled else self.levels
        codes = [*range(len(alone)), *[len(alone)] * len(self.pooled)]
        return LevelIndex(alone + self.pooled, codes)

    def _read_levels(self, column: Column, notation: Notation) -> np.ndarray:
        distinct, rows = as_text(column).distinct
        words, index = distinct.to_pylist(), self._level_index
        codes = index.codes(words, notation, self.has_missing)
        unseen = [words[at] for at in np.flatnonzero(codes == UNSEEN)]
        # Rows like the training rows hold some levels that are not named.
        if (
            unseen
            and self.role != "random"
            and (codes[rows] == UNSEEN).mean() > 2 * self.rare_share
        ):
            warn_of_words(self.name, unseen, self._say_unseen)
        if self.pools_unseen:
            codes[codes == UNSEEN] = len(self.levels) - 1
        if not isinstance(column, Text) and (lost := [*filter(index.is_shared, words)]):
            raise InputError(
                f"Column {quote(self.name)} holds numbers, which cannot tell apart the levels "
                f"that are spellings of {min(lost)}. Read it as text."
            )
        values = codes[rows]
        self._check_held(values)
        return values

    def _check_held(self, codes: np.ndarray) -> None:
        if not self.unheld:
            return
        present = self.display(pd.unique(codes))
        if words := [cell_text(level) for level in present[present.isin(self.unheld)]]:
            warn_of_words(("unheld", self.name), words, self._say_unheld)

    def _check_range(self, values: np.ndarray) -> None:
        reach = self.extrapolated_to
        if (fences := self.fences if reach is None else Fences(*reach, reach)) is None:
            return
        count, has_outlier = fences.count_beyond(values, self.special)
        if count:
            test = None if has_outlier else fences.are_many
            warn_of_share(self.name, count, len(values), test, self._say_beyond)

    def _say_beyond(self, count: int) -> str:
        ends = self.display(np.array(self.span))
        low, high = map(number if self.kind == "number" else cell_text, ends)
        result = "Its term is flat there: they score as the nearest end."
        if self.extrapolated_to is not None:
            result = f"Its trend stops at {WIDTHS_EXTRAPOLATED} times the width of that range."
        return (
            f"Column {quote(self.name)} is far beyond its range at fit ({low} to {high}) in "
            f"{counted(count, 'row')}. {result}"
        )

    def _say_missing(self, count: int) -> str:
        return (
            f"Column {quote(self.name)} is missing in {counted(count, 'row')}, "
            "and never was at fit. Its term scores 0 there."
        )

    def _say_unseen(self, words: list[str], is_complete: bool) -> Said:
        count = ("" if is_complete else "over ") + counted(len(words), "level")
        how = "rare or never seen" if self.rare_share else "never seen"
        result = "Its term scores 0 there."
        if self.pools_unseen:
            result = f"They score as {quote(self.levels[-1])}."
        message = f"Column {quote(self.name)} has {count} {how} at fit. {result}"
        return message, f"Found: {listing(words)}."

    def _say_unheld(self, words: list[str], _: bool) -> Said:
        message = (
            f"No row at fit had {counted(len(words), 'level')} of {quote(self.name)}. "
            "The score there rests on the neighbouring levels alone."
        )
        return message, f"Found: {listing(words)}."

    def _read_quantity(self, column: Column, kind: Quantity, given: Notation) -> np.ndarray:
        notation = replace(given, century=self.century, limits=self.reads_limits)
        parsed = parse_quantity(column, kind, notation, self.name, self.habit)
        if kind == "number":
            parsed = with_truth_values(parsed, column, self.could_be_flag)
            self._check_unit(parsed, column)
        if not self.has_stray_text:
            check_all_read(parsed, column, kind, self.name)
        elif STRAY_WORDS in (self.marks or ()):
            _check_only_words(parsed, column, kind, self.name)
        if parsed.unread.any():
            warn_of_stray_text(parsed, column, kind, self.name)
        return parsed.values

    def _check_unit(self, parsed: Parsed, column: Column) -> None:
        sizes = sizes_in(self.span)
        if self.written_as == PERCENT:
            codes = (*self.special, *twins(self.special))
            check_bare_numbers(parsed, column, self.name, sizes[1] if sizes else None, codes)
        else:
            check_percentages(parsed, column, self.name, sizes)


def quantity_feature(
    name: Name,
    kind: Quantity,
    parsed: Parsed,
    column: Column,
    notation: Notation,
    special: tuple[float, ...] | None = None,
) -> Feature:
    """A column that was read whole, with all that is needed to read one more cell of it alone."""
    advice = " If the column holds codes or bands, name it as categorical."
    _check_only_words(parsed, column, kind, name, advice)
    if parsed.is_percent is not None:
        highest = np.nanmax(np.abs(parsed.values[parsed.is_percent]), initial=0)
        check_bare_numbers(parsed, column, name, highest, special or ())
    has_stray_text = bool(parsed.unread.any())
    feature = Feature(
        name,
        kind,
        has_missing=bool(np.isnan(parsed.values).any()),
        has_stray_text=has_stray_text,
        written_as=parsed.written_as,
        marks=parsed.marks + (STRAY_WORDS,) * has_stray_text,
        is_whole=kind == "number" and are_whole(parsed.values, column, parsed.marks),
    )
    if kind != "date":
        return feature
    century, marks = notation.century or century_around(parsed.values), feature.marks or ()
    if century is None and SHORT_YEARS not in marks:
        marks += (CENTURIES,)
    century = century or FIRST_SHORT_YEAR
    return replace(feature, century=century, marks=marks, has_zone=has_zone(column))


def _check_only_words(
    parsed: Parsed, column: Column, kind: Quantity, name: Name, advice: str = ""
) -> None:
    with_digits = replace(parsed, unread=unread_with_digits(parsed, column, kind))
    check_all_read(with_digits, column, kind, name, advice)


def warn_of_stray_text(parsed: Parsed, column: Column, kind: Quantity, name: Name) -> None:
    first = first_unread(parsed, column)

    def wording(count: int) -> Said:
        message = (
            f"Column {quote(name)} holds {kind}s, but other text in {counted(count, 'row')}. "
            "That text is taken as missing. If the column holds codes, name it as categorical."
        )
        return message, f"The first is {first}."

    warn_of_rows((STRAY_TEXT, name), int(parsed.unread.sum()), wording)
