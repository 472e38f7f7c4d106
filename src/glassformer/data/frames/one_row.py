"""One row, given as a dict or a Series."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like


def cells_by_name(X: Any, n_columns: int) -> Mapping[Any, Any] | None:
    """None unless X is one row. A dict that holds a list is a table.

    A Series that is only numbered may be a column, so it must be as long as the fit was wide.
    """
    if isinstance(X, Mapping):
        return X if X and not any(map(is_list_like, X.values())) else None
    if not isinstance(X, pd.Series):
        return None
    names = X.index.tolist()
    if len(names) != n_columns and not any(isinstance(name, str) for name in names):
        return None
    cells = dict(zip(names, X.to_numpy(), strict=True))
    return cells if len(cells) == len(names) else {}  # the table says which name is repeated


def as_table(row: Mapping[Any, Any] | pd.Series) -> Any:
    """A Series's name becomes the index."""
    if isinstance(row, Mapping):
        return [dict(row)]
    index = None if row.name is None else [row.name]
    return pd.DataFrame([list(row.array)], index=index, columns=row.index)
