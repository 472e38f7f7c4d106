"""Inferring a column's decimal mark: whether 1,234 is about one or about a thousand.

At fit the whole column decides. A new cell is read by the column's `Habit`, and never by the
cells around it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import Notation

_NEAR, _FAR = 2, 10  # times beyond an end of the range
_MOST_RATIO_CLEAR_OF_ZERO = 50
_FEWEST_HUNDREDS = 3
_USUAL_CODE = 999


@dataclass(frozen=True)
class Readings:
    """Each word's value with a decimal point and with a decimal comma; NaN where it has none."""

    words: pa.Array
    by_point: np.ndarray
    by_comma: np.ndarray

    @cached_property
    def doubtful(self) -> np.ndarray:
        has_both = ~np.isnan(self.by_point) & ~np.isnan(self.by_comma)
        return has_both & (self.by_point != self.by_comma)

    def under(self, mark: str | None) -> np.ndarray:
        """The values with this mark, or with the other where a word needs that."""
        both = self.by_point, self.by_comma
        first, second = both[::-1] if mark == "," else both
        return np.where(np.isnan(first), second, first)

    def refuse(self, which: np.ndarray, name: object, cause: str = "") -> None:
        if which.any():
            at = int(which.argmax())
            raise InputError(
                f"Column {quote(name)} is ambiguous: {quote(self.words[at].as_py())} could be "
                f"{self.by_point[at]:g} or {self.by_comma[at]:g}{cause}. Give the decimal mark "
                "with --decimal . or --decimal , (in Python, pass the column as numbers)."
            )


def marks_shown(by_point: np.ndarray, by_comma: np.ndarray) -> set[str]:
    """The decimal marks that some word cannot be read without."""
    no_point, no_comma = np.isnan(by_point), np.isnan(by_comma)
    needs = {".": no_comma & ~no_point, ",": no_point & ~no_comma}
    return {mark for mark, needed in needs.items() if needed.any()}


def column_mark(readings: Readings, notation: Notation, name: object) -> str | None:
    """The decimal mark of a whole column: the one that it shows, or else its file's."""
    shown, doubtful = marks_shown(readings.by_point, readings.by_comma), readings.doubtful
    if notation.decimal_from == "flag" and shown and notation.decimal not in shown:
        readings.refuse(doubtful, name, ", and other cells of the column go against --decimal")
    if len(shown) == 1 or (shown and not doubtful.any()):
        is_comma = np.isnan(readings.by_point).sum() > np.isnan(readings.by_comma).sum()
        return "," if is_comma else "."
    if notation.decimal_from == "flag" or not doubtful.any():
        return notation.decimal
    if shown:
        readings.refuse(doubtful, name, ", and the column mixes decimal points and commas")
    if n_hundreds := _count_hundreds(readings):
        at = doubtful.argmax()
        mark = "." if abs(readings.by_point[at]) > abs(readings.by_comma[at]) else ","
        is_denied = notation.decimal_from == "file" or n_hundreds < _FEWEST_HUNDREDS
        if mark != notation.decimal and is_denied:
            readings.refuse(doubtful, name, ", beside whole numbers in the hundreds")
        return mark
    if notation.decimal is None:
        readings.refuse(doubtful, name)
    return notation.decimal


def _count_hundreds(readings: Readings) -> int:
    """How many numbers such as 998 suggest that the 1.012 beside them goes on from there."""
    sizes = np.abs([readings.by_point, readings.by_comma])
    bare = np.unique(sizes[0, (sizes[0] == sizes[1]) & np.isfinite(sizes[0])])
    if (bare >= 1000).any():  # so this column does not group its thousands
        return 0
    least = max(100, _FAR * sizes[:, readings.doubtful].min())
    return int(((bare >= least) & (bare != _USUAL_CODE)).sum())


@dataclass(frozen=True)
class Habit:
    """How a column's numbers were written at fit.

    Attributes:
        mark: The decimal mark. None if not recorded, so that a file's own is taken.
        sizes: The least and the greatest magnitude.
        is_whole: Whether there were no fractions.
        has_symbols: Whether its text went beyond plain numbers, as with grouped thousands.
        codes: Values that are in place however far they lie from the rest.
    """

    mark: str | None
    sizes: tuple[float, float] | None = None
    is_whole: bool = False
    has_symbols: bool = False
    codes: tuple[float, ...] = ()

    def usual_mark(self, notation: Notation) -> str | None:
        is_given = notation.decimal_from == "flag" or self.mark is None
        return notation.decimal if is_given else self.mark

    def read(self, readings: Readings, notation: Notation, name: object) -> np.ndarray:
        """A file's own mark changes no value. It only confirms a reading, or stops it."""
        mark, doubtful = self.usual_mark(notation), readings.doubtful
        values = readings.under(mark)
        if notation.decimal_from == "flag":
            return values
        other = readings.under("." if mark == "," else ",")
        is_other, is_open = self.choose(values, other)
        values = np.where(doubtful & is_other, other, values)
        if notation.decimal_from == "file" and notation.decimal is not None:
            is_open = values != readings.under(notation.decimal)
        elif notation.decimal is None:  # semicolons, beside which a comma is seldom a thousand
            is_open |= (mark is None) | (np.abs(values) > np.abs(readings.by_comma))
        readings.refuse(doubtful & is_open, name)
        return values

    def choose(self, usual: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the fit calls for the other reading, and where it leaves room for doubt."""
        if self.sizes is None:
            return np.zeros(len(usual), bool), np.zeros(len(usual), bool)
        (low, high), size, instead = self.sizes, np.abs(usual), np.abs(other)
        could_be = (low / _NEAR <= instead) & (instead / _NEAR <= high)
        could_be &= ~np.isin(usual, self.codes)
        is_decimal = size < instead
        # Fractions that come near zero go on below their least, so there 2.125 is no surprise.
        has_floor = self.is_whole or low > high / _MOST_RATIO_CLEAR_OF_ZERO
        is_too_small = has_floor & (size < low / _FAR)
        is_too_large = (high < 1000 / _FAR) & (size / _NEAR > high)
        is_plain = could_be & np.where(is_decimal, is_too_small, is_too_large)
        is_alien = np.where(is_decimal, self.is_whole, not (self.is_whole or self.has_symbols))
        is_open = could_be & is_alien & ~is_plain
        return is_plain | (is_open & is_decimal), is_open

    def could_be_grouped(self, plain: np.ndarray) -> bool:
        """Whether any of these plain numbers might be read otherwise, had it three decimals."""
        if self.sizes is None or self.sizes[1] < 1000 / _NEAR:
            return False
        small = plain[(np.abs(plain) >= 1) & (np.abs(plain) < 1000)]
        return bool(np.any(self.choose(small, small * 1000)))


def sizes_in(span: tuple[float, float] | None) -> tuple[float, float] | None:
    """The least and the greatest magnitude in a range."""
    if span is None:
        return None
    low, high = sorted(map(abs, span))
    return (0.0 if span[0] < 0 < span[1] else low), high
