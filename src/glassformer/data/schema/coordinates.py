"""Latitudes and longitudes: their valid degrees, and the one turn of the globe that is read."""

import re
from dataclasses import dataclass

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, quote
from glassformer.data.frames.names import Name

LATITUDE = re.compile(r"(?i:(?<![a-z])lat(?![a-z])|latitude)|Lat(?![a-z])")
LONGITUDE = re.compile(r"(?i:(?<![a-z])(lon|long|lng)(?![a-z])|longitude)|(Long?|Lng)(?![a-z])")
TURN = 360.0


@dataclass(frozen=True)
class Degrees:
    """What a coordinate of a spatial term may hold.

    Attributes:
        west: For a longitude, the start of the turn that every value is brought into, so that
            -170 and 190 are one place. None for a latitude.
    """

    west: float | None = None

    @classmethod
    def around(cls, longitudes: np.ndarray) -> "Degrees":
        """The turn whose ends are far from these rows. It keeps their numbers as they are, unless
        those part neighbours, as 179 and -179 do."""
        low, high, turned = longitudes.min(), longitudes.max(), np.unique(longitudes % TURN)
        gaps = np.diff(turned, append=turned[0] + TURN)
        shortest = TURN - gaps.max()
        if high - low <= min(TURN, max(2 * shortest, 1.0)):
            west = 10 * round(((low + high - TURN) / 2) / 10)
            return cls(float(np.clip(west, np.ceil(high - TURN), np.floor(low))))
        middle = turned[gaps.argmax()] + gaps.max() / 2 + TURN / 2
        return cls(10.0 * round(((middle + 170) % TURN - 170 - TURN / 2) / 10))

    @property
    def limits(self) -> tuple[float, float]:
        return (-90.0, 90.0) if self.west is None else (-180.0, TURN)

    def complaint(self, name: Name) -> str:
        coordinate, (low, high) = "latitude" if self.west is None else "longitude", self.limits
        return f"The {coordinate} {quote(name)} lies outside {low:g} to {high:g} degrees"

    def read(self, values: np.ndarray, name: Name, special: tuple[float, ...]) -> np.ndarray:
        (low, high), is_code = self.limits, np.isin(values, special)
        if count := int(np.count_nonzero(((values < low) | (values > high)) & ~is_code)):
            raise InputError(
                f"{self.complaint(name)} in {counted(count, 'row')}. `spatial` takes the latitude "
                "first and then the longitude, both in degrees. A code for an unknown place goes "
                "in `special`."
            )
        return np.where(is_code, values, self.turned(values))

    def turned(self, values: np.ndarray) -> np.ndarray:
        if self.west is None:
            return values
        return values + TURN * (1.0 * (values < self.west) - (values > self.west + TURN))
