"""The numbers that the page's script reads: each term's whole table, and what its bands need."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np

from glassformer.analysis import labels
from glassformer.model.terms import Term
from glassformer.model.uncertainty import FactoredBand, StretchedBand
from glassformer.plots.views import View

_MOST_REFERENCES, _MOST_REFERENCES_OF_A_PAIR = 256, 16
_SLIGHT = 1e-9  # of an entry's variance: a direction with no more than this is not worth its room


def term_numbers(term: Term, view: View) -> dict[str, Any]:
    names = [labels.entry_labels(*side) for side in term.sides]
    keys = [labels.entry_labels(*side, exact=True) for side in term.sides]
    tables = [view.values, *([] if view.limits is None else view.limits)]
    exposure = term.profile.exposure
    return {
        "features": [str(feature.name) for feature in term.features],
        "names": names,
        "keys": None if keys == names else keys,
        "nLevels": [axis.n_levels for axis in term.table.axes],
        "areNearest": are_rows_nearest(term),
        "shape": term.values.shape,
        "rows": term.profile.rows.ravel().round().astype(int).tolist(),
        "exposure": None if exposure is None else packed(exposure),
        "tables": packed(np.array(tables)),
        "references": _references(term).tolist(),
    }


def are_rows_nearest(term: Term) -> bool:
    """Whether a knot's count holds the rows between it and its neighbours too."""
    return any(len(axis.knots) > 1 and not axis.steps for axis in term.table.axes)


def bands(terms: Sequence[Term], room: float) -> list[dict[str, Any] | None]:
    """What gives the band of any contrast, for each term in turn that so many bytes can hold."""
    found: list[dict[str, Any] | None] = []
    for term in terms:
        own = _band(term)
        size = len(str(own))
        found.append(own if size <= room else None)
        room -= size * (size <= room)
    return found


def packed(array: np.ndarray) -> dict[str, Any]:
    """Single precision, in a unit that keeps huge and tiny targets within its range."""
    unit = float(np.abs(array[np.isfinite(array)]).max(initial=0)) or 1.0
    return {"unit": unit, "data": b64encode((array / unit).astype("<f4").tobytes()).decode()}


def packed_exactly(array: Any) -> dict[str, Any]:
    return {"data": b64encode(np.asarray(array, "<f8").tobytes()).decode()}


def _references(term: Term) -> np.ndarray:
    """The commonest of the flattened entries, to pick from. Any other can be typed."""
    rows = term.profile.rows
    shown = np.ix_(*(range(len(labels.entry_labels(*side))) for side in term.sides))
    entries = np.arange(rows.size).reshape(rows.shape)[shown].ravel()
    most = _MOST_REFERENCES_OF_A_PAIR if term.is_pair else _MOST_REFERENCES
    return np.sort(entries[np.argsort(-rows.ravel()[entries], kind="stable")[:most]])


def _band(term: Term) -> dict[str, Any] | None:
    band = term.uncertainty.band
    if is_stretched := isinstance(band, StretchedBand):
        band = _factored(band, term.table.flat)
    if not isinstance(band, FactoredBand):
        return None
    squares = band.factor**2
    is_needed = (squares > _SLIGHT * squares.sum(axis=2, keepdims=True)).any(axis=(0, 1))
    arrays = {"factor": band.factor[:, :, is_needed], "variance": band.variance}
    arrays |= {"shift": band.shift, "stretch": band.stretch}  # type: ignore[dict-item]
    found = {name: packed(x) for name, x in arrays.items() if x is not None}
    return {"unit": band.unit, "isStretched": is_stretched, "arrays": found}


def _factored(band: Any, values: np.ndarray) -> FactoredBand | None:
    """A pair's says nothing of how its cells err together."""
    if band.spread.ndim < 3:
        return None
    sizes, directions = np.linalg.eigh(band.spread)
    factor = directions * np.sqrt(sizes.clip(min=0))[:, None]
    return FactoredBand(factor, 0 * values, band.unit, (band.centre - values) / band.unit)
