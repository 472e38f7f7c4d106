"""The numbers that the page's script reads: each term's whole table, and its contrasts' bands.

The script works out no band. Every limit comes from `Term.limits`, as those of `effect` do.
"""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from glassformer.analysis import labels
from glassformer.model.terms import Term
from glassformer.plots.views import View

_MOST_REFERENCES, _MOST_REFERENCES_OF_A_PAIR = 256, 16
_MOST_BYTES_A_TERM, _BYTES_A_NUMBER = 1_000_000, 16 / 3
_POINTS_AT_ONCE = 20_000


def term_numbers(term: Term, view: View) -> dict[str, Any]:
    names = [labels.entry_labels(*side) for side in term.sides]
    keys = [labels.entry_labels(*side, exact=True) for side in term.sides]
    tables = [view.values, *([] if view.limits is None else view.limits)]
    exposure = term.profile.exposure
    return {
        "features": [str(feature.name) for feature in term.features],
        "names": names,
        "keys": None if keys == names else keys,
        "shape": term.values.shape,
        "rows": term.profile.rows.ravel().round().astype(int).tolist(),
        "exposure": None if exposure is None else _packed(exposure),
        "tables": _packed(np.array(tables)),
    }


def contrasts(terms: Sequence[Term], room: float) -> list[dict[str, Any]]:
    """Each term's references and bands. Those that would pass so many bytes lose the rarest."""
    choices = [_references(term) for term in terms]
    costs = [_costs(term, len(each)) for term, each in zip(terms, choices, strict=True)]
    allowance = float(_MOST_BYTES_A_TERM)
    while allowance > 1 and sum(min(each[-1], allowance) for each in costs) > room:
        allowance *= 0.95
    return [
        _contrasts(term, references[: max(cost.searchsorted(allowance, "right"), 1)])
        for term, references, cost in zip(terms, choices, costs, strict=True)
    ]


def _references(term: Term) -> np.ndarray:
    """Flattened entries, from the commonest down. The first few of many knots span their range."""
    rows = term.profile.rows
    shown = np.ix_(*(range(len(labels.entry_labels(*side))) for side in term.sides))
    entries = np.arange(rows.size).reshape(rows.shape)[shown].ravel()
    most = _MOST_REFERENCES_OF_A_PAIR if term.is_pair else _MOST_REFERENCES
    priority = rows.ravel()[entries].astype(float)
    if not term.is_pair and (n_knots := len(term.table.axes[0].knots)):
        place = np.arange(n_knots) - priority[:n_knots].argmax()
        # Every eighth knot from the commonest comes before every fourth, and so on.
        priority[:n_knots] = np.where(place == 0, 2 * n_knots, place & -place)
        priority[n_knots:] = n_knots / 4
    return entries[np.argsort(-priority, kind="stable")[:most]]


def _costs(term: Term, n_references: int) -> np.ndarray:
    """The bytes that the first one, two and so on take."""
    if term.uncertainty.band is None:
        return np.zeros(n_references)
    (n_entries, n_scores), (lower, upper) = term.table.flat.shape, term.limits()
    width = _reaches(term.values, lower, upper).shape[-1]
    return _BYTES_A_NUMBER * width * n_scores * (n_entries - 1 - np.arange(n_references)).cumsum()


def _contrasts(term: Term, references: np.ndarray) -> dict[str, Any]:
    """Entries are ranked with the references first. Each is set against those before it.

    The contrast the other way round is its mirror image, so it is left out.
    """
    found: dict[str, Any] = {"references": references.tolist(), "reaches": None}
    if term.uncertainty.band is None:
        return found
    flat = term.table.flat
    ranked = np.append(references, np.setdiff1d(np.arange(len(flat)), references))
    earlier, later = (ranked[x] for x in np.triu_indices(len(references), 1, len(flat)))
    unit, parts = sparse.eye_array(len(flat), format="csr"), []
    for start in range(0, len(later), _POINTS_AT_ONCE):
        chunk = slice(start, start + _POINTS_AT_ONCE)
        read_out = unit[later[chunk]] - unit[earlier[chunk]]
        parts.append([read_out @ flat, *term.limits(read_out)])
    reaches = _reaches(*np.concatenate(parts, axis=1))
    if np.isnan(reaches).any():
        return found
    return found | {"reaches": _packed(reaches), "width": reaches.shape[-1]}


def _reaches(values: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """How far a band reaches down and up, along a last axis; just once if they are the same."""
    down, up = values - lower, upper - values
    is_even = np.allclose(down, up, rtol=1e-7, atol=1e-12 * np.abs(values).max())
    return up[..., None] if is_even else np.stack([down, up], axis=-1)


def _packed(array: np.ndarray) -> dict[str, Any]:
    """Single precision, in a unit that keeps huge and tiny targets within its range."""
    unit = float(np.abs(array[np.isfinite(array)]).max(initial=0)) or 1.0
    return {"unit": unit, "data": b64encode((array / unit).astype("<f4").tobytes()).decode()}
