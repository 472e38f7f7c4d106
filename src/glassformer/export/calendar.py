"""The parts of a date as arithmetic, since engines disagree on weeks, zones and early years."""

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.schema.calendar import Transform
from glassformer.data.spelling.durations import DAY
from glassformer.families.formulas import Formula, Given, floor
from glassformer.model.model import AdditiveModel

SECONDS = Given("seconds")
"""Since 1970."""
DAYS_FROM_MARCH_OF_YEAR_0 = 719_468
"""To 1970. A year that starts in March has its leap day last."""


def part_formula(part: Transform) -> Formula:
    """The position among the part's levels: Monday, January and midnight are 0."""
    if part == "hour":
        return _modulo(floor(SECONDS / 3600), 24)
    days = floor(SECONDS / DAY)
    if part == "weekday":
        return _modulo(days + 3, 7)
    days += DAYS_FROM_MARCH_OF_YEAR_0
    centuries = floor((4 * days + 3) / 146_097)
    days += floor((3 * centuries + 3) / 4)  # as if every fourth year had a leap day
    day_of_year = floor(_modulo(4 * days + 3, 1461) / 4)
    return _modulo(floor((5 * day_of_year + 2) / 153) + 2, 12)


def require_known_clocks(model: AdditiveModel, destination: str) -> None:
    for feature in model.schema.features:
        if feature.zone is not None:
            raise InputError(
                f"{destination} cannot follow the time zone of {quote(feature.column)} "
                f"({feature.zone}) for the term {quote(feature.name)}. Give that column in local "
                "time with no zone, as `.dt.tz_localize(None)` does, and fit again."
            )


def _modulo(whole: Formula, period: int) -> Formula:
    return whole - period * floor(whole / period)
