"""One term's table, in the user's own values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from glassformer.analysis import read_outs
from glassformer.common.arguments import check_choice
from glassformer.common.errors import InputError
from glassformer.data.frames.names import Name
from glassformer.data.grid.entries import shown_entries
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import Term
from glassformer.model.uncertainty import ReadOut


def effect_frame(
    model: AdditiveModel,
    name: Name | Sequence[Name],
    reference: Any,
    scale: str,
    kind: str,
    at: Any = None,
) -> pd.DataFrame:
    check_scale(model, scale)
    check_choice("kind", kind, ("additive", "marginal"))
    position, swapped = model.find_term(name)
    term, n_scores = model.terms[position], model.family.n_scores
    if term.is_pair and kind == "marginal":
        raise InputError('`kind="marginal"` is for one feature, not a pair.')
    if at is None:
        index, cells = effect_index(model, position, swapped)
        entries = cells[::n_scores] // n_scores
        read_out = sparse.eye_array(term.profile.rows.size, format="csr")[entries]
        rows = term.profile.rows.ravel()[entries]
    else:
        points = read_outs.asked_points(term, at, swapped)
        read_outs.warn_if_beyond(model, term, points)
        index, rows = _point_index(model, term, points, swapped), read_outs.rows_near(term, points)
        read_out = read_outs.read_out_at(term, points)
    at_reference = np.zeros(n_scores)
    if reference is not None:
        points = read_outs.reference_points(term, reference, swapped)
        read_outs.warn_if_beyond(model, term, points)
        base = read_outs.read_out_at(term, points)
        read_out, at_reference = read_outs.relative_to(read_out, base), (base @ term.table.flat)[0]
    frame = pd.DataFrame(_effect_and_limits(term, read_out, kind), index)
    if scale == "ratio":
        with np.errstate(over="ignore"):
            frame = np.exp(frame)
        frame.attrs["scale"] = scale  # so that `edit` cannot take ratios for effects
    frame.attrs["at_reference"] = at_reference.tolist()  # which `edit` adds back
    frame["rows"] = rows.repeat(n_scores)
    return frame


def check_scale(model: AdditiveModel, scale: str) -> None:
    check_choice("scale", scale, ("link", "ratio"))
    if scale == "ratio" and model.family.link.ratio is None:
        kind = model.family.name.capitalize()
        raise InputError(f'A {kind} model\'s effects add up, so they have no `scale="ratio"`.')


def effect_index(model: AdditiveModel, position: int, swapped: bool) -> tuple[pd.Index, np.ndarray]:
    """The index of a term's frame, and where each of its rows lies in the flattened values."""
    term = model.terms[position]
    levels = [f.display(shown_entries(f, axis)[1]) for f, axis in term.sides]
    cells = np.arange(term.values.size).reshape(term.values.shape)
    cells = cells[tuple(slice(len(level)) for level in levels)]
    if swapped:
        levels, cells = levels[::-1], cells.swapaxes(0, 1)
    if model.family.n_scores > 1:
        levels.append(pd.Index(model.family.score_labels, name="class"))
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_product(levels), cells.ravel()


def _point_index(
    model: AdditiveModel, term: Term, points: read_outs.Points, swapped: bool
) -> pd.Index:
    shown = [feature.display(inner) for feature, inner in zip(term.features, points, strict=True)]
    levels, labels = shown[::-1] if swapped else shown, model.family.score_labels
    if model.family.n_scores > 1:
        levels = [level.repeat(len(labels)) for level in levels]
        levels.append(pd.Index(labels * len(points[0]), name="class"))
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)


def _effect_and_limits(term: Term, read_out: ReadOut, kind: str) -> dict[str, np.ndarray]:
    is_marginal = kind == "marginal" and term.profile.marginal is not None
    effect = read_out @ (term.profile.marginal if is_marginal else term.table.flat)
    if is_marginal or term.uncertainty.band is None:
        lower = upper = np.nan * effect
    else:
        lower, upper = term.limits(read_out)
    return {"effect": effect.ravel(), "lower": lower.ravel(), "upper": upper.ravel()}
