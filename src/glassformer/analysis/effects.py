"""One term's table, in the user's own values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from glassformer.common.arguments import check_choice
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.names import Name
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.entries import read_values, shown_entries
from glassformer.data.schema.feature import Feature
from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Main


def effect_frame(
    model: AdditiveModel, name: Name | Sequence[Name], reference: Any, scale: str, kind: str
) -> pd.DataFrame:
    check_choice("scale", scale, ("link", "ratio"))
    check_choice("kind", kind, ("additive", "marginal"))
    if scale == "ratio" and model.family.link.ratio is None:
        kind = model.family.name.capitalize()
        raise InputError(f'A {kind} model\'s effects add up, so they have no `scale="ratio"`.')
    position, swapped = model.find_term(name)
    effect, lower, upper = _effect_and_limits(model, position, reference, kind)
    columns = {"effect": effect, "lower": lower, "upper": upper}
    if scale == "ratio":
        with np.errstate(over="ignore"):
            columns = {column: np.exp(values) for column, values in columns.items()}
    columns["rows"] = np.broadcast_to(model.terms[position].profile.rows[..., None], effect.shape)
    index, cells = effect_index(model, position, swapped)
    frame = pd.DataFrame({column: x.ravel()[cells] for column, x in columns.items()}, index)
    if scale == "ratio":
        frame.attrs["scale"] = scale  # so that `edit` cannot take ratios for effects
    return frame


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


def _effect_and_limits(
    model: AdditiveModel, position: int, reference: Any, kind: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    term, contrast = model.terms[position], None
    if term.is_pair and (reference is not None or kind == "marginal"):
        raise InputError('`reference` and `kind="marginal"` are for one feature, not a pair.')
    if reference is not None:
        contrast = _reference_weights(*term.sides[0], reference)
    values, (lower, upper) = term.values, term.limits(contrast)
    if kind == "marginal" and term.profile.marginal is not None:
        values, lower, upper = term.profile.marginal, np.nan * lower, np.nan * upper
    return values if contrast is None else values - contrast @ values, lower, upper


def _reference_weights(feature: Feature, axis: Axis, reference: Any) -> np.ndarray:
    """How much each entry counts in the effect at the reference."""
    refusal = InputError(
        f"The reference {quote(reference)} is not a value of {quote(feature.name)}."
    )
    try:
        inner = read_values(feature, [reference])
    except InputError as error:
        raise refusal from error
    is_unseen = feature.kind == "levels" and inner[0] < 0
    if is_unseen or (np.isnan(inner[0]) and not (feature.has_missing and pd.isna(reference))):
        raise refusal
    return Main(axis, np.eye(axis.size)).at(inner)[0]
