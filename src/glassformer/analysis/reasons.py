"""Reason codes: the terms that raise or lower each row's score most."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.frames import term_values
from glassformer.common.arguments import check_count, check_number
from glassformer.data.frames.columns import Text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.model.model import AdditiveModel

Cells = Callable[[Name, np.ndarray], np.ndarray]
"""A column's cells in some rows, as objects."""
Effects = Callable[[slice], tuple[np.ndarray, np.ndarray | int]]
"""Some rows' (rows, terms) effects, and the sign that makes an effect a reason."""

_MOST_REASONS = 1000
_NUMBERS_AT_ONCE = 2**23
_NO_REASON = -1


def reasons_frame(
    model: AdditiveModel,
    values: np.ndarray,
    offset: np.ndarray,
    cells: Cells,
    toward: Any,
    top: int,
    threshold: float = 0.0,
) -> pd.DataFrame:
    names = model.term_names
    if model.remainder is not None:
        names.append("remainder")

    def effects_in(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        terms = term_values(model, values[rows], offset[rows])
        column, way = model.family.aims(toward, np.sum(list(terms.values()), axis=0))
        none = np.zeros_like(terms["intercept"])  # a coordinate's, which is never a reason
        chosen = np.arange(len(way)), column
        effects = np.column_stack([terms.get(name, none)[chosen] for name in names])
        return effects, way[:, None]

    return ranked_reasons(model, names, effects_in, len(values), cells, top, threshold)


def ranked_reasons(
    model: AdditiveModel,
    names: list[Any],
    effects_in: Effects,
    n_rows: int,
    cells: Cells,
    top: int,
    threshold: float,
) -> pd.DataFrame:
    """`names` are the words for the model's terms, and then for any remainder."""
    check_count("top", top, 1, _MOST_REASONS)
    check_number("threshold", threshold, zero=True)
    step = max(_NUMBERS_AT_ONCE // (len(names) * model.family.n_scores), 1)
    chunks = (slice(start, start + step) for start in range(0, n_rows, step))
    found = [_leading(*effects_in(rows), top, threshold) for rows in chunks]
    terms, effects = (np.vstack(parts) for parts in zip(*found, strict=True))
    reasons, given = np.array([*names, None], dtype=object)[terms], _given(model, terms, cells)
    columns = {}
    for k in range(top):
        columns[f"reason_{k + 1}"] = pd.Series(reasons[:, k], dtype=object)
        columns[f"value_{k + 1}"] = pd.Series(given[:, k], dtype=object)
        columns[f"effect_{k + 1}"] = pd.Series(effects[:, k])
    return pd.DataFrame(columns)


def cells_of(X: Any, frame: Frame) -> Cells:
    """Read from X itself if it is a pandas frame, since a table keeps no categories or zones."""

    def cells(name: Name, rows: np.ndarray) -> np.ndarray:
        if isinstance(X, pd.DataFrame):
            return X.iloc[rows, frame.position(name)].to_numpy(dtype=object)
        column = frame.column(name)[rows]
        if isinstance(column, Text):
            return column.cells.to_numpy(zero_copy_only=False)
        return pd.Series(column).to_numpy(dtype=object)

    return cells


def _leading(
    effects: np.ndarray, way: np.ndarray | int, top: int, threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """(rows, top) positions among the terms, and their effects."""
    effects = np.pad(effects, ((0, 0), (0, max(top - effects.shape[1], 0))))
    push = effects * way
    order = np.argsort(-push, axis=1, kind="stable")[:, :top]
    pushes = np.take_along_axis(push, order, axis=1) > threshold
    chosen = np.take_along_axis(effects, order, axis=1)
    return np.where(pushes, order, _NO_REASON), np.where(pushes, chosen, np.nan)


def _given(model: AdditiveModel, terms: np.ndarray, cells: Cells) -> np.ndarray:
    """The value behind each reason: a cell, a pair's two cells, or None."""
    given = np.full(terms.shape, None, dtype=object)
    for position in np.intersect1d(terms, np.arange(len(model.terms))):
        rows, ranks = np.nonzero(terms == position)
        parts = [cells(feature.column, rows) for feature in model.terms[position].features]
        is_main = len(parts) == 1
        given[rows, ranks] = parts[0] if is_main else np.fromiter(zip(*parts, strict=True), object)
    return given
