"""Undoing float32's rounding, by which 0.35 becomes 0.3499999940395355.

The rule looks at values, not at a column's type: many engines and frames widen float32 unasked.
"""

from collections.abc import Iterable, Mapping

import numpy as np

_LARGEST_COUNT = 2.0**53


def twins(numbers: Iterable[float]) -> dict[float, float]:
    """From each number's other form to the number: its float32, or the decimal that it was."""
    exact = [float(number) for number in numbers]
    with np.errstate(over="ignore"):
        narrow = np.array(exact).astype(np.float32)
    found = {
        float(str(short)) if float(short) == number else float(short): number
        for number, short in zip(exact, narrow, strict=True)
        if _is_no_amount(float(short))
    }
    taken = set(exact)
    return {twin: number for twin, number in found.items() if twin not in taken}


def snapped(values: np.ndarray, found: Mapping[float, float]) -> np.ndarray:
    """The values, with each of these `twins` replaced by its number."""
    pairs = sorted(found.items())
    if not pairs:
        return values
    others, exact = np.array(pairs).T
    nearest = others[:-1].searchsorted(values)
    return np.where(others[nearest] == values, exact[nearest], values)


def _is_no_amount(value: float) -> bool:
    """A count, or a sum in whole cents, could be meant just as it stands."""
    return bool(np.isfinite(value)) and (value % 0.25 != 0 or abs(value) > _LARGEST_COUNT)
