"""What one column is, and how to read it again in new rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from glassformer.common.messages import counted, listing, quote, warn
from glassformer.data.frames.columns import Column, Notation, as_text
from glassformer.data.frames.names import Name
from glassformer.data.frames.tally import warn_of_rows, warn_of_words
from glassformer.data.spelling.levels import UNSEEN, Level, LevelIndex
from glassformer.data.spelling.numbers import PERCENT
from glassformer.data.spelling.parsed import Parsed
from glassformer.data.spelling.quantities import (
    Quantity,
    check_all_read,
    first_unread,
    parse_quantity,
    with_truth_values,
)

Kind = Literal["number", "date", "duration", "levels", "empty"]

_MOST_SECONDS = 9e12  # what a count of microseconds can hold


@dataclass(frozen=True)
class Feature:
    """One column that a model reads.

    Attributes:
        levels: In order. If any are ``pooled``, the last one stands for them all.
        special: Codes that are not quantities, such as -7 for "no record".
        has_missing: Whether any value was missing at fit.
        has_stray_text: Whether some text among the numbers or dates was taken as missing at fit.
        written_as: How the text was written at fit: the order of a date, or per cent signs.
    """

    name: Name
    kind: Kind
    levels: tuple[Level, ...] = ()
    special: tuple[float, ...] = ()
    has_missing: bool = False
    pooled: tuple[Level, ...] = ()
    has_stray_text: bool = False
    written_as: str | None = None

    def read(self, column: Column, notation: Notation) -> np.ndarray:
        """The column as float64: quantities or level codes, with NaN for missing."""
        if self.kind == "empty":
            return np.full(len(column), np.nan)
        if self.kind == "levels":
            values = self._read_levels(column, notation)
        else:
            values = self._read_quantity(column, self.kind, notation)
        if not self.has_missing and (count := int(np.isnan(values).sum())):
            warn_of_rows(("missing", self.name), count, self._say_missing)
        return values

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

    @cached_property
    def _level_index(self) -> LevelIndex:
        alone = self.levels[:-1] if self.pooled else self.levels
        codes = [*range(len(alone)), *[len(alone)] * len(self.pooled)]
        return LevelIndex(alone + self.pooled, codes)

    def _read_levels(self, column: Column, notation: Notation) -> np.ndarray:
        distinct, rows = as_text(column).distinct
        words = distinct.to_pylist()
        codes = self._level_index.codes(words, notation, self.has_missing)
        if unseen := [words[at] for at in np.flatnonzero(codes == UNSEEN)]:
            warn_of_words(self.name, unseen, self._say_unseen)
        return codes[rows]

    def _say_missing(self, count: int) -> str:
        return (
            f"Column {quote(self.name)} is missing in {counted(count, 'row')}, "
            "and never was at fit. Its term scores 0 there."
        )

    def _say_unseen(self, words: list[str], is_complete: bool) -> str:
        count = ("" if is_complete else "over ") + counted(len(words), "level")
        return (
            f"Column {quote(self.name)} has {count} never seen at fit: {listing(words)}. "
            "Its term scores 0 there."
        )

    def _read_quantity(self, column: Column, kind: Quantity, notation: Notation) -> np.ndarray:
        parsed = parse_quantity(column, kind, notation, self.name, self.written_as)
        if kind == "number":
            parsed = with_truth_values(parsed, column)
            self._compare_percent(parsed)
        if not self.has_stray_text:
            check_all_read(parsed, column, kind, self.name)
        elif parsed.unread.any():
            warn_of_stray_text(parsed, column, kind, self.name)
        return parsed.values

    def _compare_percent(self, parsed: Parsed) -> None:
        """12 and 12% may be meant alike, and are read a hundred times apart."""
        if parsed.written_as == PERCENT and self.written_as != PERCENT:
            warn(f"Column {quote(self.name)} had no per cent signs at fit. 12% is read as 0.12.")
        elif (
            self.written_as == PERCENT
            and parsed.written_as != PERCENT
            and (abs(parsed.values) > 1).any()
        ):
            warn(f"Column {quote(self.name)} had per cent signs at fit. 12 is read as 1200%.")


def warn_of_stray_text(parsed: Parsed, column: Column, kind: Quantity, name: Name) -> None:
    first = first_unread(parsed, column)

    def wording(count: int) -> str:
        return (
            f"Column {quote(name)} holds {kind}s, but other text in {counted(count, 'row')}, "
            f"such as {first}. That text is taken as missing. "
            "If the column holds codes, name it as categorical."
        )

    warn_of_rows(("stray text", name), int(parsed.unread.sum()), wording)
