"""Making two features the coordinates of a spatial term."""

from dataclasses import replace

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.grid.sketch import sketch
from glassformer.data.schema.coordinates import LATITUDE, LONGITUDE, Degrees
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.ranges import find_range
from glassformer.partitions.arrays import with_column


def make_coordinates(
    name: str, pair: tuple[int, int], features: list[Feature], values: np.ndarray
) -> np.ndarray:
    """The two features are changed in place. It gives the values with the longitudes turned."""
    latitude, longitude = (features[j] for j in pair)
    is_placed = np.ones_like(values[:, 0], dtype=bool)
    for j, unturned in zip(pair, (Degrees(), Degrees(-180.0)), strict=True):
        if features[j].kind != "number" or features[j].period is not None:
            raise InputError(
                f"The coordinate {quote(features[j].name)} must hold plain numbers, in degrees."
            )
        unturned.read(values[:, j], features[j].name, features[j].special)
        is_placed &= _is_ordinary(features[j], values[:, j])
    _check_order(latitude, longitude)
    if not is_placed.any():
        raise InputError(f"No row has both {quote(latitude.name)} and {quote(longitude.name)}.")
    column = values[:, pair[1]]
    degrees = Degrees.around(sketch("number", column, longitude.special).distinct)
    column = degrees.read(column, longitude.name, longitude.special)
    span, fences = find_range(sketch("number", column, longitude.special))
    features[pair[0]] = replace(latitude, surface=name, degrees=Degrees())
    features[pair[1]] = replace(longitude, surface=name, degrees=degrees, span=span, fences=fences)
    return with_column(values, pair[1], column)


def _is_ordinary(feature: Feature, column: np.ndarray) -> np.ndarray:
    return ~np.isnan(column) & ~np.isin(column, feature.special)


def _check_order(first: Feature, second: Feature) -> None:
    """Within 90 degrees of Greenwich, only the names can show a swap."""
    one, other = str(first.name), str(second.name)
    is_backward = LONGITUDE.search(one) and LATITUDE.search(other)
    if is_backward and not (LATITUDE.search(one) and LONGITUDE.search(other)):
        raise InputError(
            f"`spatial` takes the latitude first and then the longitude, so give {quote(other)} "
            f"before {quote(one)}."
        )
