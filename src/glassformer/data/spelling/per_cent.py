"""Refusing cells in the wrong unit, where 8 and 8% may be meant alike."""

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import Column
from glassformer.data.spelling.parsed import Parsed
from glassformer.data.spelling.quantities import first_cell

_MOST_FRACTION = 2.0  # numbers that go higher are no shares
_FAR, _PAST_THE_WHOLE = 3, 1.2  # times the highest percentage


def largest_bare(highest: float | None) -> float:
    """The largest number with no sign that passes for a fraction, among percentages up to that."""
    if highest is None:
        return _MOST_FRACTION
    return min(_FAR * highest or 1, max(1, _PAST_THE_WHOLE * highest))


def least_percentage(sizes: tuple[float, float] | None) -> float:
    """The least size above zero that may have a per cent sign, in a column fitted with none."""
    if sizes is None:
        return 0.0
    low, high = sizes
    return np.inf if high > _MOST_FRACTION else min(low / 10, _FAR * high / 100)


def check_bare_numbers(
    parsed: Parsed, column: Column, name: object, highest: float | None, codes: tuple[float, ...]
) -> None:
    """Among percentages up to ``highest``, a number with no sign must pass for a fraction."""
    values = parsed.values
    is_odd = (np.abs(values) > largest_bare(highest)) & np.isfinite(values)
    is_odd &= ~np.isin(values, codes)
    if parsed.is_percent is not None:
        is_odd &= ~parsed.is_percent
    if is_odd.any():
        raise InputError(
            f"Column {quote(name)} holds percentages, but {first_cell(is_odd, column)} has no per "
            "cent sign and is too large for a fraction. Write 8% or 0.08, not 8. If it is a "
            "code, name it in `special`."
        )


def check_percentages(
    parsed: Parsed, column: Column, name: object, sizes: tuple[float, float] | None
) -> None:
    """A column that was fitted with no per cent signs takes them only if it held fractions."""
    if parsed.is_percent is None:
        return
    size = np.abs(parsed.values)
    if (is_odd := parsed.is_percent & (size > 0) & (size < least_percentage(sizes))).any():
        raise InputError(
            f"Column {quote(name)} had no per cent signs at fit, and now has "
            f"{first_cell(is_odd, column)}. Write it in the fit's unit, with no sign."
        )
