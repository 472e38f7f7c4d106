"""Scoring a Dask frame, a partition at a time and only when the result is asked for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from glassformer.common.messages import quietly
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.families.survival.family import Survival
from glassformer.model.model import AdditiveModel

Result: TypeAlias = pd.Series | pd.DataFrame
Scorer = Callable[[pd.DataFrame | Frame], Result]


def by_partition(method: Any, X: Any, **arguments: Any) -> Any:
    """A lazy series or frame, with X's index, of what an estimator's bound method gives."""
    import dask

    scorer = partial(_labelled, method, arguments)
    # As a task of its own, the model reaches each worker once.
    shared = dask.delayed(scorer, traverse=False)
    empty = _empty_output(scorer, method.__self__._fitted, X.columns)
    meta = empty.set_axis(X._meta.index)
    return X.map_partitions(_score, shared, empty, meta=meta, enforce_metadata=False)


def _score(partition: pd.DataFrame, scorer: Scorer, empty: Result) -> Result:
    output = scorer(partition) if len(partition) else empty
    return output.set_axis(partition.index)


def _labelled(method: Any, arguments: dict[str, Any], rows: pd.DataFrame | Frame) -> Result:
    output = method(rows, **arguments)
    if isinstance(output, pd.DataFrame):
        return output
    if output.ndim == 2:
        return pd.DataFrame(output, columns=method.__self__.classes_)
    return pd.Series(output, name="prediction" if method.__name__ == "predict" else "score")


def _empty_output(scorer: Scorer, model: AdditiveModel, columns: pd.Index) -> Result:
    """The output's columns and types. An absent column is refused here, before any work."""
    with quietly():
        return scorer(_blank_row(model, columns)).iloc[:0]


def _blank_row(model: AdditiveModel, columns: pd.Index) -> Frame:
    """Every feature is missing. An exposure or an offset cannot be, so it is 1."""
    schema, blank = model.schema, pd.DataFrame(np.nan, index=[0], columns=columns)
    if isinstance(model.family, Survival) and (strata := model.family.baselines).levels:
        blank = blank.replace({strata.column: {np.nan: strata.levels[0]}})  # nor can a stratum
    row = schema.align(as_frame(blank))
    filled = {row.position(name) for name in schema.roles.at_predict.given().values()}
    cells = (np.ones(1) if j in filled else cell for j, cell in enumerate(row.columns))
    return replace(row, columns=tuple(cells))
