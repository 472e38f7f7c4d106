"""Linear read-outs: the weights that give a term's effect or contrast at given values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy

from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote, warn
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.cells import Cells, Location
from glassformer.data.grid.entries import read_values, shown_entries
from glassformer.data.schema.feature import Feature
from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Main
from glassformer.model.terms import Term
from glassformer.model.uncertainty import ReadOut

Points = list[np.ndarray]
"""Some points' inner values: an array for each of a term's features, in the term's order."""

_MOST_POINTS = 1_000_000


def read_out_at(term: Term, points: Points) -> ReadOut:
    """(points, flat entries)"""
    weights, table = _cells(term, points).design, term.table
    if not isinstance(table, Main) or table.trend is None:
        return weights
    beyond = table.trend.design(table.axis, points[0]), table.trend.weights
    return weights + scipy.sparse.csr_array(beyond[0]) @ scipy.sparse.csr_array(beyond[1])


def rows_near(term: Term, points: Points) -> np.ndarray:
    """The training rows at the entry that is nearest to each point."""
    places = (axis.locate(x) for axis, x in zip(term.table.axes, points, strict=True))
    return term.profile.rows[tuple(entry + (fraction > 0.5) for entry, fraction in places)]


def relative_to(read_out: ReadOut, reference: ReadOut) -> ReadOut:
    """Each point's contrast with the one point of `reference`."""
    return read_out - reference[np.zeros(read_out.shape[0], int)]


def reference_points(term: Term, reference: Any, swapped: bool = False) -> Points:
    """A pair's is two values, in the order that it was named in, or a value for each name."""
    given = [reference]
    if term.is_pair and isinstance(reference, Mapping):
        given = _by_name(term, reference, "reference")
    elif term.is_pair:
        given = list(reference)[:: -1 if swapped else 1] if _is_list(reference) else []
    if len(given) != len(term.features) or any(each is ... or _is_list(each) for each in given):
        wanted = "a value of each feature, such as (40, 'north')" if term.is_pair else "one value"
        raise InputError(f"The reference of {quote(term.name)} must be {wanted}.")
    return [_inner(f, [x], "The reference") for f, x in zip(term.features, given, strict=True)]


def reference_read_out(term: Term, reference: Any, swapped: bool = False) -> ReadOut:
    """(1, flat entries)"""
    return read_out_at(term, reference_points(term, reference, swapped))


def asked_points(term: Term, at: Any, swapped: bool) -> Points:
    """A main's values; or a pair's (first, second) points, or the lists that span a grid."""
    order = slice(None, None, -1 if swapped else 1)
    if isinstance(at, Mapping):
        return _grid(term, _by_name(term, at, "at"), order)
    if not term.is_pair:
        return _grid(term, [at], order)
    if isinstance(at, tuple) and len(at) == 2 and not all(isinstance(x, tuple) for x in at):
        return _grid(term, list(at)[order], order)
    points = list(at) if _is_list(at) else []
    if not points or not all(_is_list(point) and len(point) == 2 for point in points):
        first, second = (quote(feature.name) for feature in term.features[order])
        raise InputError(
            "For a pair, `at` is a list of (first, second) points, "
            f"or a grid: {{{first}: [...], {second}: [...]}}."
        )
    sides = list(zip(*points, strict=True))[order]
    return [_inner(f, x, "`at`:") for f, x in zip(term.features, sides, strict=True)]


def warn_if_beyond(model: AdditiveModel, term: Term, points: Points) -> None:
    for position, inner in zip(term.positions, points, strict=True):
        main = model.terms[position]
        (feature, axis), histogram = main.sides[0], main.profile.histogram
        if not len(axis.knots) or feature.period is not None:
            continue
        low, high = axis.knots[0], np.inf if axis.steps else axis.knots[-1]
        if histogram is not None:
            low, high = histogram.edges[[0, -1]]
        if feature.extrapolated_to is not None and not term.is_pair:
            low, high = feature.extrapolated_to
        beyond = np.unique(inner[((inner < low) | (inner > high)) & ~np.isin(inner, axis.special)])
        if len(beyond):
            ends = " to ".join(map(str, feature.display(np.array([low, high]))))
            warn(
                f"{listing(list(map(str, feature.display(beyond))))}: beyond the range that "
                f"{quote(feature.name)} had at fit, {ends}. The effect there is that at the "
                "nearest end, and no row vouches for it or its band."
            )


def _cells(term: Term, points: Points) -> Cells:
    """A main counts as a pair whose second axis has one entry."""
    axes, n_points = list(term.table.axes), len(points[0])
    places: list[Location] = [axis.locate(x) for axis, x in zip(axes, points, strict=True)]
    if term.is_pair:
        return Cells(places[0], places[1], (axes[0].size, axes[1].size))
    return Cells(places[0], (np.zeros(n_points, int), np.zeros(n_points)), (axes[0].size, 1))


def _grid(term: Term, sides: Sequence[Any], order: slice) -> Points:
    """Every combination, with the feature that was named first changing slowest."""
    inner = [_side(*side, given) for side, given in zip(term.sides, sides, strict=True)]
    if np.prod([len(each) for each in inner], dtype=float) > _MOST_POINTS:
        raise InputError(f"`at` asks for more than the limit of {_MOST_POINTS:,} points.")
    return [each.ravel() for each in np.meshgrid(*inner[order], indexing="ij")][order]


def _side(feature: Feature, axis: Axis, given: Any) -> np.ndarray:
    if given is ...:
        return shown_entries(feature, axis)[1]
    values = list(given) if _is_list(given) else [given]
    if not values or any(map(_is_list, values)):
        raise InputError(f"`at` must hold one or more single values of {quote(feature.name)}.")
    return _inner(feature, values, "`at`:")


def _by_name(term: Term, given: Mapping, argument: str) -> list[Any]:
    """An ellipsis stands for a feature that is not named."""
    names = [feature.name for feature in term.features]
    if unknown := [name for name in given if name not in names]:
        raise InputError(f"`{argument}` names {listing(unknown)}, and not {listing(names)}.")
    return [given.get(name, ...) for name in names]


def _inner(feature: Feature, values: Sequence[Any], opening: str) -> np.ndarray:
    """A value that the fit knows nothing of is refused, since its effect of zero would mislead."""
    try:
        inner = read_values(feature, list(values))
    except InputError as error:
        if len(values) == 1:
            raise _refusal(feature, values[0], opening) from error
        raise InputError(f"{opening} {error}") from error
    for value, found in zip(values, inner, strict=True):
        is_unseen = feature.kind == "levels" and found < 0
        if is_unseen or (np.isnan(found) and not (feature.has_missing and pd.isna(value))):
            raise _refusal(feature, value, opening)
    return inner


def _refusal(feature: Feature, value: Any, opening: str) -> InputError:
    return InputError(f"{opening} {quote(value)} is not a value of {quote(feature.name)}.")


def _is_list(given: Any) -> bool:
    return pd.api.types.is_list_like(given) and not isinstance(given, Mapping)
