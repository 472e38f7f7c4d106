"""A feature's contrasts against its reference, for a forest plot."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.read_outs import (
    read_out_at,
    reference_points,
    relative_to,
    warn_if_beyond,
)
from glassformer.data.grid.entries import shown_entries
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import Term

_MOST_LEVELS, _MOST_KNOTS = 24, 5
_QUARTILES = 0.25, 0.5, 0.75


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Some values of one feature against one of them. The arrays are on the link scale."""

    term: Term
    names: list[str]
    is_reference: np.ndarray
    effect: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    n_left_out: int
    """How many levels or steps are too rare to be listed."""

    @classmethod
    def of(cls, model: AdditiveModel, position: int, reference: Any = None) -> "Contrasts":
        """The default reference is a number's median, or the commonest level, or a fixed first."""
        term = model.terms[position]
        (feature, axis), (entries, base, n_left_out) = term.sides[0], _telling_entries(term)
        inner, every_name = shown_entries(feature, axis)[1], labels.entry_labels(feature, axis)
        values, names = inner[entries], [every_name[entry] for entry in entries]
        point = inner[[base]]
        if reference is not None:
            [point] = reference_points(term, reference)
            warn_if_beyond(model, term, [point])
        origin = read_out_at(term, [point])
        if abs(relative_to(read_out_at(term, [values]), origin)).sum(axis=1).all():
            place = int((values[entries < axis.n_ordinary] < point).sum())
            values = np.insert(values, place, point)
            names.insert(place, labels.value_label(feature, point[0]))
        read_out = relative_to(read_out_at(term, [values]), origin)
        effect, lower, upper = np.array([read_out @ term.table.flat, *term.limits(read_out)])
        is_reference = abs(read_out).sum(axis=1) == 0
        return cls(term, names, is_reference, effect[:, 0], lower[:, 0], upper[:, 0], n_left_out)


def _telling_entries(term: Term) -> tuple[np.ndarray, int, int]:
    """Those to list, the default reference among them, and how many are left out for room."""
    feature, axis = term.sides[0]
    shown, n_knots = shown_entries(feature, axis)[0], len(axis.knots)
    rows = term.profile.rows[shown]
    if n_knots <= _MOST_KNOTS or axis.steps:
        commonest = np.argsort(-rows, kind="stable")[:_MOST_LEVELS]
        base = rows[: axis.n_ordinary].argmax() if axis.n_ordinary else commonest[0]
        base = 0 if feature.role == "fixed" else base
        return np.union1d(commonest, base), int(base), len(shown) - len(commonest)
    reached = rows[:n_knots].cumsum()
    quartiles = reached.searchsorted(np.multiply(_QUARTILES, reached[-1]))
    base, others = quartiles[1], np.flatnonzero(rows[:n_knots])
    if (quartiles == base).all() and len(others := others[others != base]):
        # Most rows have one value, so it is set against the median of the rest.
        reached = rows[others].cumsum()
        quartiles[0] = others[reached.searchsorted(reached[-1] / 2)]
    return np.union1d(quartiles, shown[n_knots:]), int(base), 0
