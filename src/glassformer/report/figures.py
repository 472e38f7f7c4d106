"""Figures as a page prints them. A small one keeps its zeros: an exponent is easily missed."""

from collections.abc import Iterable
from math import floor, isfinite, log10

from glassformer.common.messages import number

_LEAST_PLAIN, _DUST = 1e-12, 1e-7


def figure(value: float, digits: int = 4) -> str:
    if not isfinite(value):
        return "–"
    if _LEAST_PLAIN <= abs(value) < 1e-4:
        return f"{value:.{digits - 1 - floor(log10(abs(value)))}f}".rstrip("0")
    return number(value, digits)


def column(values: Iterable[float], digits: int = 4) -> list[str]:
    """In one notation. What is only rounding beside the largest is zero."""
    values = list(values)
    top = max((abs(x) for x in values if isfinite(x)), default=0.0)
    if top and not _LEAST_PLAIN / _DUST <= top < 1e12:
        return [f"{x:z.{digits - 1}e}" if isfinite(x) else "–" for x in values]
    return [figure(0.0 if abs(x) < _DUST * top else x, digits) for x in values]


def shown(value: float) -> str:
    """A measure, to four digits."""
    value = 0.0 if abs(value) < _LEAST_PLAIN else value
    return f"{value:#.4g}" if 1e-4 <= abs(value) < 1000 else figure(value)


def between(lower: float, upper: float) -> str:
    return f"{shown(lower)} to {shown(upper)}" if isfinite(lower) and isfinite(upper) else ""


def signed(value: float, digits: int = 3) -> str:
    return "+" * bool(value >= 0) + figure(value, digits)


def percent(share: float) -> str:
    if not isfinite(share):
        return "–"
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:,.1%}"


def signed_percent(share: float) -> str:
    return f"{share:+z,.1%}" if isfinite(share) else "–"
