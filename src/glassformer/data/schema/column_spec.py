"""The user's declarations about columns, checked and gathered into a spec for each."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.schema.calendar import PARTS, Transform

ANY_DATES = "any dates"
"""`calendar="auto"` for the whole table, which asks nothing of a column that holds no dates."""


@dataclass(frozen=True)
class ColumnSpec:
    """What was said of one column.

    Attributes:
        order: Its levels from the lowest up. Empty if they are to show their own order.
        calendar: Parts of its dates, or "auto", or `ANY_DATES`.
        capped: Whether its levels are pooled down to as many as a pair's table can hold.
        fixed, random: Whether it has that role. Then it is never an ID, and keeps every level.
        extrapolated: Whether its trend goes on. Then it has a term even if it is the `time`.
        trials: How many observations each row sums. A level is rare if it has few of those.
        is_table: Whether it alone lays out a summed table, so that it is no ID.
    """

    categorical: bool = False
    special: tuple[float, ...] | None = None
    order: tuple[Any, ...] | None = None
    calendar: tuple[Transform, ...] | str | None = None
    period: Any = None
    century: int | None = None
    capped: bool = False
    fixed: bool = False
    random: bool = False
    extrapolated: bool = False
    trials: np.ndarray | None = None
    is_table: bool = False

    @property
    def wants_levels(self) -> bool:
        return self.categorical or self.random or self.order is not None

    @property
    def keeps_every_level(self) -> bool:
        return self.fixed or self.random


def read_column_specs(
    frame: Frame,
    *,
    categorical: Iterable[Name] | None = None,
    special: Mapping[Name, Iterable[float]] | None = None,
    ordered: Mapping[Name, Iterable[Any]] | Iterable[Name] | None = None,
    calendar: Mapping[Name, Iterable[str]] | str | None = None,
    cyclic: Mapping[Name, Any] | None = None,
    century: Mapping[Name, int] | int | None = None,
    capped: Iterable[Name] = (),
    fixed: Iterable[Name] | None = None,
    random: Iterable[Name] | None = None,
    extrapolated: Iterable[Name] | None = None,
    trials: np.ndarray | None = None,
) -> dict[Name, ColumnSpec]:
    """A spec for each of the table's columns."""
    everywhere: dict[str, Any] = {"trials": trials}
    if isinstance(calendar, str) and calendar == "auto":
        everywhere["calendar"], calendar = ANY_DATES, None
    if century is not None and not isinstance(century, Mapping):
        everywhere["century"], century = _first_year(century), None
    if not isinstance(ordered, Mapping):
        ordered = dict.fromkeys(as_list(ordered))
    codes = _by_name("special", special, 'their codes, such as {"delq": [-7, -8]}')
    parts = _by_name("calendar", calendar, 'parts, such as {"day": ["weekday"]}, or be "auto"')
    said: dict[str, Mapping[Name, Any]] = {
        "categorical": dict.fromkeys(as_list(categorical), True),
        "special": {name: _finite_codes(name, given) for name, given in codes.items()},
        "order": {name: _order(name, given) for name, given in ordered.items()},
        "calendar": {name: _calendar_parts(name, given) for name, given in parts.items()},
        "period": _by_name("cyclic", cyclic, 'their periods, such as {"angle": 360}'),
        "century": {name: _first_year(year) for name, year in dict(century or {}).items()},
        "capped": _columns_among(frame, capped),
        "fixed": _columns_among(frame, fixed),
        "random": _columns_among(frame, random),
        "extrapolated": _columns_among(frame, extrapolated),
    }
    by_column: dict[Name, dict[str, Any]] = defaultdict(dict)
    for field, values in said.items():
        for name, value in values.items():
            by_column[frame.own_name(name)][field] = value
    return {name: ColumnSpec(**everywhere | by_column[name]) for name in frame.names}


def _columns_among(frame: Frame, terms: Any) -> dict[Name, bool]:
    """These arguments name terms, so they are checked once the features are known."""
    names: list[Any] = [x for x in as_list(terms) if isinstance(x, str | int | np.integer)]
    return {name: True for name in names if name in frame.lookup or not frame.named}


def as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _by_name(argument: str, given: Any, what: str) -> Mapping[Name, Any]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"{argument} must map columns to {what}.")
    return given or {}


def _finite_codes(name: Name, codes: Any) -> tuple[float, ...]:
    try:
        numbers = np.array([float(code) for code in as_list(codes)])
    except (TypeError, ValueError, OverflowError):
        numbers = np.array([np.nan])
    if not np.isfinite(numbers).all():
        raise InputError(f"The special codes of {quote(name)} must be finite numbers: {codes!r}.")
    return tuple(np.unique(numbers).tolist())


def _order(name: Name, levels: Any) -> tuple[Any, ...]:
    if levels is not None and (isinstance(levels, str | set) or not np.iterable(levels)):
        raise InputError(
            f"The order of {quote(name)} must be a list of its levels from the lowest up, "
            f"not {levels!r}."
        )
    return tuple(as_list(levels))


def _calendar_parts(name: Name, given: Any) -> tuple[Transform, ...] | str:
    parts: list[Any] = [str(part).strip().lower() for part in as_list(given)]
    if parts == ["auto"]:
        return "auto"
    if unknown := [part for part in parts if part not in PARTS]:
        raise InputError(
            f"The calendar of {quote(name)} has no part {quote(unknown[0])}. "
            f"Choose among {listing(list(PARTS))}, or give 'auto' alone."
        )
    return tuple(dict.fromkeys(parts))


def _first_year(year: Any) -> int:
    if not isinstance(year, Integral) or not 1000 <= int(year) <= 9900:
        raise InputError(
            "century must be the first of the hundred years that two digits can mean, "
            f"such as 1930, not {year!r}."
        )
    return int(year)
