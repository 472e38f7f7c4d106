"""The `check` column of a card's file, by which hand edits are detected."""

from dataclasses import dataclass, replace
from math import isnan
from unicodedata import normalize
from zlib import crc32

from glassformer.cards import cells
from glassformer.cards.printed import Line
from glassformer.common.errors import InputError
from glassformer.common.messages import one_line
from glassformer.storage.archive import typed

VERSION = 2


@dataclass(frozen=True)
class Format:
    """The row `(format)`."""

    version: int
    needs: tuple[str, ...] = ()
    """The settings that not every card has, and without which this one would be another."""


@dataclass(frozen=True)
class Stamp:
    """A cell under `check`. It is text, which no spreadsheet rounds or converts."""

    key: str = ""
    """Of the term and the band, as they were written."""
    fitted: float | None = None
    effect: float | None = None
    rows: int = 0
    """How many bands the term had."""
    parts: int = 1
    """How many cells the band fills."""
    part: int = 1

    @classmethod
    def read(cls, text: str) -> "Stamp":
        key, more = cells.read_details(text, "check")
        try:
            return replace(typed(more, cls), key=key) if more else cls(key)
        except (ValueError, TypeError) as error:
            raise InputError(f"Its cell under `check` is damaged: {one_line(error)}") from error

    def __str__(self) -> str:
        return cells.with_details(self.key, cells.details(self, "key"))


@dataclass(frozen=True)
class Row:
    """A line, as a file has it."""

    line: Line
    holds: str
    stamp: Stamp

    @property
    def may_be_typed(self) -> bool:
        """Whether it has a value that is not known to be the fitted one."""
        return not isnan(self.line.value) and self.line.value != self.stamp.fitted


def key_of(line: Line) -> str:
    words = " ".join(normalize("NFC", f"{line.term} {line.band}").split())
    return f"k{crc32(words.encode(errors='replace')):08x}"
