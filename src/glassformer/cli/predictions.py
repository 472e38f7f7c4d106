"""The columns that `predict` writes."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from glassformer.data.columns import Column, Text
from glassformer.data.table import Table


def prediction_frame(model: Any, table: Table, keep: Sequence[str], explain: bool) -> pd.DataFrame:
    """Kept columns, the prediction, any probabilities, and then the terms."""
    kept = {str(table.own_name(name)): _as_given(table.column(name)) for name in keep}
    predictions = _predictions(model, table)
    columns = _renamed_apart(kept, predictions, " (input)") | predictions
    if explain:
        columns |= _renamed_apart(_terms(model, table), columns, " (term)")
    return pd.DataFrame(columns)


def _as_given(column: Column) -> Any:
    if isinstance(column, Text):
        return column.cells.to_pandas()
    # A workbook holds 7 as 7.0.
    return pd.Series(column).convert_dtypes() if column.dtype.kind == "f" else column


def _predictions(model: Any, table: Table) -> dict[str, Any]:
    if not hasattr(model, "classes_"):
        return {"prediction": model.predict(table)}
    probabilities = model.predict_proba(table)
    by_class = zip(model.classes_, probabilities.T, strict=True)
    labels = model.classes_[probabilities.argmax(axis=1)]
    return {"prediction": labels} | {f"probability_{label}": p for label, p in by_class}


def _terms(model: Any, table: Table) -> dict[str, Any]:
    terms: dict[str, Any] = {}
    for name, values in model.explain(table).items():
        flat = ": ".join(map(str, name)) if isinstance(name, tuple) else str(name)
        terms |= _renamed_apart({flat: values.to_numpy()}, terms, " (term)")
    return terms


def _renamed_apart(
    columns: Mapping[str, Any], taken: Mapping[str, Any], suffix: str
) -> dict[str, Any]:
    renamed: dict[str, Any] = {}
    for name, values in columns.items():
        while name in taken or name in renamed:
            name += suffix
        renamed[name] = values
    return renamed
