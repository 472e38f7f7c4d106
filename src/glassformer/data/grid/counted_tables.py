"""Recognising a contingency table, which lists each combination of features and target once.

Read as single observations, its rows would give a wrong answer that looks like any other.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import quote, warn
from glassformer.data.frames.columns import Column, Text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.schema.schema import Schema

_LEAST_MEAN_COUNT = 2  # below it, the weights as they stand have over half of the evidence
_BY_CHANCE = 1e-4  # how often single observations may pass for a sparse table


def refuse_counts_as_weights(
    frame: Frame, y: np.ndarray, weight: np.ndarray, name: Name | None
) -> None:
    """Only the ratios of weights matter, so counts given as weights would lose their evidence."""
    if (weight % 1).any() or (weight / len(weight)).sum() < _LEAST_MEAN_COUNT:
        return
    targets = _row_codes(np.atleast_2d(y.T), len(y))
    if _row_codes([targets, weight], len(y)).max() == targets.max():  # as after oversampling
        return
    columns = (
        column
        for own, column in zip(frame.names, frame.columns, strict=True)
        if own not in frame.left_out and own != name and not _holds(column, weight)
    )
    if _is_cross_tabulated(_row_codes(columns, len(y)), targets):
        column = "n" if name is None else name
        raise InputError(
            "The weights look like counts of rows: they are whole numbers, and each combination of "
            f"features and target comes once. As weights they would have the evidence of only "
            f"{len(y):,} rows. Keep them as a column of X, and name it with counts={quote(column)} "
            "(--counts) in place of `sample_weight`. If they are sampling weights, divide them by "
            "their sum, since only their ratios matter."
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
        if _is_cross_tabulated(features, _row_codes(np.atleast_2d(y.T), len(y))):
            raise InputError(
                f"{cause}, and they look counted too: each combination of features and "
                "target comes once. Add that column, with ones if each row stands for itself."
            )
    warn(f"{cause}, so each row counts once. If that is right, a column of ones says so.")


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
