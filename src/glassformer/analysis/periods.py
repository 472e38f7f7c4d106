"""The periods that one column makes of some rows."""

from collections.abc import Sequence

import numpy as np

from glassformer.analysis.given import Given
from glassformer.analysis.segments import AnyBins, By, Segments
from glassformer.common.errors import InputError
from glassformer.common.messages import quote

_MOST_PERIODS = 400  # a year of days. More are likelier to be an identifier


def periods_of(given: Given, by: Sequence[By], bins: AnyBins) -> Segments:
    """A number or a date of over 20 values gets about ten bands, unless `bins` says otherwise."""
    if len(by) != 1:
        raise InputError("`by` takes one column, which makes the periods.")
    periods = Segments.of(given, by, bins, bins_numbers=True)[0]
    if len(periods.segmentations[0].labels) > _MOST_PERIODS:
        raise InputError(
            f"{quote(by[0].name)} makes over {_MOST_PERIODS} periods. Give a coarser column or, "
            'for dates, `bins` such as "year".'
        )
    return periods


def period_codes(given: Given, by: Sequence[By], bins: AnyBins) -> np.ndarray | None:
    """For rows that are in one chunk: from zero, with no gaps."""
    if not by and bins is None:
        return None
    found, codes = np.unique(periods_of(given, by, bins).codes(given.chunks.first), False, True)
    if len(found) < 2:
        raise InputError(
            f"{quote(by[0].name)} puts all the rows in one period. Give rows of two or more, or "
            "leave out `by`."
        )
    return codes
