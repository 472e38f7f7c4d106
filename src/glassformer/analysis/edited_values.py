"""Reading an edited copy of `effect` back into a term's table."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.effects import effect_index
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.model.edits import is_monotone
from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Main

# A table that has been through a file may have lost its knots' last digits.
_DIGITS = 12


def read_edited_values(
    model: AdditiveModel, position: int, swapped: bool, given: Any
) -> np.ndarray:
    """The term's values with the given effects in place. Their rows may come in any order."""
    name, term = quote(model.term_names[position]), model.tables.by_term[position]
    effects = _effect_column(given, name)
    index, cells = effect_index(model, position, swapped)
    values = term.values.copy()
    flat, n_scores = values.reshape(-1), values.shape[-1]
    old = flat[cells].reshape(-1, n_scores)
    new = effects.to_numpy()[_match(index, effects.index, name)].reshape(-1, n_scores)
    flat[cells] = (new + given.attrs.get("at_reference", _at_reference(old, new))).ravel()
    direction = model.monotone.get(position)
    if direction and isinstance(term, Main) and not is_monotone(Main(term.axis, values), direction):
        raise InputError(
            f"{name} is monotone, so its effect may never {'fall' if direction > 0 else 'rise'} "
            "from one knot to the next, and in this edit it does."
        )
    return values


def _at_reference(old: np.ndarray, new: np.ndarray) -> np.ndarray | float:
    """What a table of contrasts was counted from, if it has been through a file.

    It has a row of zeros, and no row as the model has it.
    """
    is_zero, is_same = ~new.any(axis=1), np.isclose(new, old, rtol=1e-9, atol=0).all(axis=1)
    return 0.0 if is_zero.all() or is_same.any() or not is_zero.any() else old[is_zero.argmax()]


def _effect_column(given: Any, name: str) -> pd.Series:
    column = given.get("effect") if isinstance(given, pd.DataFrame) else given
    if not isinstance(column, pd.Series):
        raise InputError(f"The values must be a changed copy of effect({name}), with its index.")
    if given.attrs.get("scale") == "ratio":
        raise InputError(f"These values are ratios. Edit effect({name}), on the link scale.")
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    if len(unusable := numbers.index[~np.isfinite(numbers)]):
        raise InputError(
            f"The effect of {name} is not a finite number at {listing(list(unusable))}."
        )
    return numbers


def _match(own: pd.Index, given: pd.Index, name: str) -> np.ndarray:
    """Where each of the table's own rows lies among the given ones."""
    if own.equals(given):
        return np.arange(len(own))
    labels = _with_times_read(given, own).tolist()
    wanted = {_key(label): label for label in own.tolist()}
    places = {_key(label): k for k, label in enumerate(labels)}
    faults = {
        "lacks": [label for key, label in wanted.items() if key not in places],
        "also has": [labels[k] for key, k in places.items() if key not in wanted],
        "repeats": [label for k, label in enumerate(labels) if places[_key(label)] != k],
    }
    found = [f"{fault} {listing(some)}" for fault, some in faults.items() if some]
    if found or len(places) != len(own):
        raise InputError(
            f"The values must have the index of effect({name}). "
            f"Theirs {', and '.join(found) or 'cannot be matched with it'}."
        )
    return np.array([places[key] for key in wanted])


def _with_times_read(given: pd.Index, own: pd.Index) -> pd.Index:
    """A table that has been through a file has its dates and durations as text."""
    if given.nlevels != own.nlevels:
        return given
    levels = [given.get_level_values(k) for k in range(given.nlevels)]
    for k, level in enumerate(levels):
        dtype = own.get_level_values(k).dtype
        if dtype.kind in "Mm" and level.dtype.kind == "O":
            with suppress(ValueError, TypeError):
                levels[k] = level.astype(dtype)
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)


def _key(label: Any) -> Any:
    if isinstance(label, tuple):
        return tuple(map(_key, label))
    if pd.isna(label):
        return None
    return float(f"{label:.{_DIGITS}g}") if isinstance(label, float) else label
