"""Recognising a contingency table, which lists each combination of features and target once.

Read as single observations, its rows would give a wrong answer that looks like any other.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import quote, warn
from glassformer.data.frames.columns import Column, Text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.rows import Labelled, name_of
from glassformer.data.schema.schema import Schema
from glassformer.data.schema.targets import read_weights

_LEAST_MEAN_COUNT = 2  # below it, the weights as they stand have over half of the evidence
_LEAST_MEAN_IN_MARGIN = 10  # a small balanced design can look like one, so more must be at stake
_BY_CHANCE = 1e-4  # how often single observations may pass for a sparse table


def refuse_counts_as_weights(frame: Frame, y: Any, sample_weight: Any, rows: Labelled) -> None:
    """Only the ratios of weights matter, so counts given as weights would lose their evidence.

    The first three are as given to a fit, and `rows` are those of them that have any weight.
    """
    name = name_of(sample_weight)
    if not _could_be_counts(rows):
        return
    features = _feature_codes(rows.frame, rows.weight, name)
    is_table = _is_cross_tabulated(features, _target_codes(rows.y))
    if not is_table and rows.y.ndim == 1 and _mean(rows.weight) >= _LEAST_MEAN_IN_MARGIN:
        features = _feature_codes(frame, read_weights(sample_weight, frame.n_rows), name)
        is_table = _is_margin(features, _target_codes(np.asarray(y).ravel()))
    if is_table:
        raise InputError(
            "The weights look like counts of rows: they are whole numbers, and the table lists "
            "combinations of features and target. As weights they would have the evidence of only "
            f"{len(rows.y):,} rows. Keep them as a column of X, and name it with "
            f"counts={quote('n' if name is None else name)} (--counts) in place of "
            "`sample_weight`. If they are sampling weights, divide them by their sum, since only "
            "their ratios matter."
        )


def check_without_counts(frame: Frame, y: np.ndarray | None, schema: Schema) -> None:
    """Rows that lack the fit's counts each count once, unless they are plainly a counted table."""
    if schema.roles.counts is None or schema.roles_in(frame).counts is not None:
        return
    cause = (
        f"The model was fitted with the counts {quote(schema.roles.counts)}, which these rows lack"
    )
    if y is not None:
        names = [x for x in schema.columns if x in frame.lookup and x not in schema.left_out]
        features = _row_codes(map(frame.column, names), len(y))
        if _is_cross_tabulated(features, _target_codes(y)):
            raise InputError(
                f"{cause}, and they look counted too: each combination of features and "
                "target comes once. Add that column, with ones if each row stands for itself."
            )
    warn(f"{cause}, so each row counts once. If that is right, a column of ones says so.")


def _could_be_counts(rows: Labelled) -> bool:
    """Weights that the target alone fixes undo an oversampling."""
    if (rows.weight % 1).any() or _mean(rows.weight) < _LEAST_MEAN_COUNT:
        return False
    targets = _target_codes(rows.y)
    return bool(_row_codes([targets, rows.weight], len(targets)).max() > targets.max())


def _is_margin(features: np.ndarray, targets: np.ndarray) -> bool:
    """Whether every combination comes equally often, as in a full table that has lost a column."""
    sizes = np.bincount(_row_codes([features, targets], len(targets)))
    shape = features.max() + 1, targets.max() + 1
    return bool(min(shape) > 1 and len(sizes) == shape[0] * shape[1] and not np.ptp(sizes))


def _is_cross_tabulated(features: np.ndarray, targets: np.ndarray) -> bool:
    """Whether features recur, and targets do, but never the two together."""
    n_rows, by_features, by_target = len(targets), np.bincount(features), np.bincount(targets)
    if len(by_features) == n_rows or _row_codes([features, targets], n_rows).max() < n_rows - 1:
        return False
    is_full = all(2 * sizes[sizes > 1].sum() > n_rows for sizes in (by_features, by_target))
    # Among single observations, the pairs of rows that are alike in both are about Poisson.
    pairs = [float(sizes @ (sizes - 1)) / 2 for sizes in (by_features, by_target)]
    expected = pairs[0] * pairs[1] / (n_rows * (n_rows - 1) / 2)
    return (is_full and 2 * len(by_target) <= n_rows + 1) or expected > -np.log(_BY_CHANCE)


def _feature_codes(frame: Frame, weight: np.ndarray, name: Name | None) -> np.ndarray:
    """The weights are no feature, even if X still holds them."""
    columns = (
        column
        for own, column in zip(frame.names, frame.columns, strict=True)
        if own not in frame.left_out and own != name and not _holds(column, weight)
    )
    return _row_codes(columns, frame.n_rows)


def _target_codes(y: np.ndarray) -> np.ndarray:
    return _row_codes(np.atleast_2d(y.T), len(y))


def _mean(weight: np.ndarray) -> float:
    return float((weight / len(weight)).sum())  # their sum might overflow


def _row_codes(columns: Iterable[Column], n_rows: int) -> np.ndarray:
    """Codes from zero up, which are the same for rows that are alike."""
    codes = np.zeros(n_rows, np.int64)
    for column in columns:
        own = column.distinct[1] if isinstance(column, Text) else pd.factorize(column)[0] + 1
        codes, distinct = pd.factorize(codes * (int(own.max()) + 1) + own)
        if len(distinct) == n_rows:
            break
    return codes


def _holds(column: Column, weight: np.ndarray) -> bool:
    return not isinstance(column, Text) and column.dtype.kind in "iuf" and (column == weight).all()
