"""Converting times with a zone to local clock time."""

import numpy as np
import pandas as pd

from glassformer.data.frames.columns import Column, Text, zone_of
from glassformer.data.spelling.dates import written_offsets

AS_WRITTEN = "as written"
"""The zone of text such as 09:00+02:00, which gives each cell's offset but names no zone."""

_LATEST = 2.5e11  # seconds: a little short of the year 10000, where zones end
_EARLIEST = -6e10


def has_zone(column: Column) -> bool:
    if isinstance(column, Text):
        return not np.isnan(written_offsets(column)).all()
    return zone_of(column) is not None


def find_zone(column: Column) -> str | None:
    """The zone whose clock the column shows. None for UTC, and for times with no zone."""
    if isinstance(column, Text):
        return AS_WRITTEN if np.nan_to_num(written_offsets(column)).any() else None
    return None if zone_of(column) in ("UTC", "+00:00", "Etc/UTC") else zone_of(column)


def wall_clock(seconds: np.ndarray, column: Column, zone: str | None) -> np.ndarray:
    """The column's instants as the zone's clock shows them. A time with no zone stays as it is."""
    if zone is None:
        return seconds
    if isinstance(column, Text):
        own = written_offsets(column)
        offsets = own if zone == AS_WRITTEN else _offsets(seconds, zone)
        return np.where(np.isnan(own), seconds, seconds + offsets)
    if (held := zone_of(column)) is None:
        return seconds
    return seconds + _offsets(seconds, held if zone == AS_WRITTEN else zone)


def _offsets(seconds: np.ndarray, zone: str) -> np.ndarray:
    whole = np.floor(np.nan_to_num(seconds).clip(_EARLIEST, _LATEST)).astype("M8[s]")
    local = pd.DatetimeIndex(whole, tz="UTC").tz_convert(zone).tz_localize(None)
    return (local.to_numpy() - whole) / np.timedelta64(1, "s")
