"""The terms that push each row furthest one way."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.frames import term_values
from glassformer.common.arguments import check_count
from glassformer.data.frames.columns import Text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.model.model import AdditiveModel

Cells = Callable[[Name, np.ndarray], np.ndarray]
"""A column's cells in some rows, as objects."""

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
) -> pd.DataFrame:
    check_count("top", top, 1, _MOST_REASONS)
    names = model.term_names
    if model.remainder is not None:
        names.append("remainder")
    step = max(_NUMBERS_AT_ONCE // (len(names) * model.family.n_scores), 1)
    chunks = (slice(start, start + step) for start in range(0, len(values), step))
    found = [_leading(model, values[rows], offset[rows], names, toward, top) for rows in chunks]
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
    model: AdditiveModel,
    values: np.ndarray,
    offset: np.ndarray,
    names: list[Name],
    toward: Any,
    top: int,
) -> tuple[np.ndarray, np.ndarray]:
    """(rows, top) positions among `names`, and their effects."""
    terms = term_values(model, values, offset)
    column, way = model.family.aims(toward, np.sum(list(terms.values()), axis=0))
    rows = np.arange(len(values))
    effects = np.zeros((len(values), max(len(names), top)))
    for position, name in enumerate(names):
        effects[:, position] = terms[name][rows, column]
    push = effects * way[:, None]
    order = np.argsort(-push, axis=1, kind="stable")[:, :top]
    pushes = np.take_along_axis(push, order, axis=1) > 0
    chosen = np.take_along_axis(effects, order, axis=1)
    return np.where(pushes, order, _NO_REASON), np.where(pushes, chosen, np.nan)


def _given(model: AdditiveModel, terms: np.ndarray, cells: Cells) -> np.ndarray:
    """The value behind each reason: a cell, a pair's two cells, or None."""
    given = np.full(terms.shape, None, dtype=object)
    for position in np.intersect1d(terms, np.arange(len(model.terms))):
        rows, ranks = np.nonzero(terms == position)
        parts = [cells(feature.name, rows) for feature in model.terms[position].features]
        is_main = len(parts) == 1
        given[rows, ranks] = parts[0] if is_main else np.fromiter(zip(*parts, strict=True), object)
    return given
