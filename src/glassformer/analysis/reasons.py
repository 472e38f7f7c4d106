"""The terms that push each row furthest one way."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.frames import term_values
from glassformer.common.arguments import check_choice, check_count
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.columns import Text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.schema.targets import code_labels
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import term_features, term_names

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
    aim, names = _read_aim(model, toward), term_names(model)
    if model.estimate.remainder is not None:
        names.append("remainder")
    step = max(_NUMBERS_AT_ONCE // (len(names) * model.family.n_scores), 1)
    chunks = (slice(start, start + step) for start in range(0, len(values), step))
    found = [_leading(model, values[rows], offset[rows], names, aim, top) for rows in chunks]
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


def _read_aim(model: AdditiveModel, toward: Any) -> int | None:
    """A class's code, or None for each row's own. A regressor's "higher" is 1 and "lower" is 0."""
    if model.classes is None:
        check_choice("toward", "higher" if toward is None else toward, ("higher", "lower"))
        return int(toward != "lower")
    try:
        return None if toward is None else int(code_labels([toward], model.classes).item())
    except ValueError as error:
        classes = listing(model.classes.tolist(), most=12)
        raise InputError(f"`toward` must be one of {classes}, not {quote(toward)}.") from error


def _leading(
    model: AdditiveModel,
    values: np.ndarray,
    offset: np.ndarray,
    names: list[Name],
    aim: int | None,
    top: int,
) -> tuple[np.ndarray, np.ndarray]:
    """(rows, top) positions among `names`, and their effects."""
    terms = term_values(model, values, offset)
    if aim is None:
        aims = model.family.mean(np.sum(list(terms.values()), axis=0)).argmax(axis=1)
    else:
        aims = np.full(len(values), aim)
    has_one_score = model.family.n_scores == 1
    rows, column = np.arange(len(values)), 0 if has_one_score else aims
    effects = np.zeros((len(values), max(len(names), top)))
    for position, name in enumerate(names):
        effects[:, position] = terms[name][rows, column]
    push = effects * (2 * aims[:, None] - 1) if has_one_score else effects
    order = np.argsort(-push, axis=1, kind="stable")[:, :top]
    pushes = np.take_along_axis(push, order, axis=1) > 0
    chosen = np.take_along_axis(effects, order, axis=1)
    return np.where(pushes, order, _NO_REASON), np.where(pushes, chosen, np.nan)


def _given(model: AdditiveModel, terms: np.ndarray, cells: Cells) -> np.ndarray:
    """The value behind each reason: a cell, a pair's two cells, or None."""
    given = np.full(terms.shape, None, dtype=object)
    for position in np.intersect1d(terms, np.arange(len(model.estimate.tables.terms))):
        rows, ranks = np.nonzero(terms == position)
        parts = [cells(model.schema.features[j].name, rows) for j in term_features(model, position)]
        is_main = len(parts) == 1
        given[rows, ranks] = parts[0] if is_main else np.fromiter(zip(*parts, strict=True), object)
    return given
