"""The columns that `predict` writes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from glassformer.cli.kept_columns import copiers
from glassformer.common.errors import InputError
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.frame import Frame
from glassformer.estimators.scorer import Scorer
from glassformer.families.outputs import Output
from glassformer.model.outputs import output_columns

_MOST_CELLS = 2_000_000  # in the output for one chunk

Explainer = Callable[[Frame], pd.DataFrame]


def explainer(model: Any, by_feature: bool) -> Explainer:
    if isinstance(model, Scorer):
        return model.shap_values if by_feature else model.explain
    if by_feature:
        raise InputError("A card is explained by its printed figures, which --explain gives.")
    return lambda frame: model._scorer.parts(model._new_rows(frame))


def prediction_frames(
    model: Any,
    outputs: Sequence[Output],
    chunks: Chunks,
    keep: Sequence[str],
    explain: Explainer | None,
    as_text: bool,
) -> Iterator[pd.DataFrame]:
    """For each chunk: kept columns, the outputs, and then the terms."""
    copier_of = copiers(chunks, keep, as_text)

    def output(frame: Frame) -> pd.DataFrame:
        kept = {str(name): copy(frame.column(name)) for name, copy in copier_of.items()}
        predictions = _predictions(model, outputs, frame)
        columns = _renamed_apart(kept, predictions, " (input)") | predictions
        if explain:
            columns |= _renamed_apart(_terms(explain(frame)), columns, " (term)")
        return pd.DataFrame(columns)

    width = len(outputs) * (len(model._fitted.terms) if explain else 1)
    chunks = chunks.split(max(1, _MOST_CELLS // width))
    return chunks.results(output)


def _predictions(model: Any, outputs: Sequence[Output], frame: Frame) -> dict[str, Any]:
    rows = model._new_rows(frame)
    columns = output_columns(model._fitted, outputs, rows.values, rows.offset, rows.exposure)
    if not isinstance(model, Scorer):  # a card
        columns[model._scorer.printed.result] = model._scorer.score(rows)
    return columns


def _terms(parts: pd.DataFrame) -> dict[str, Any]:
    terms: dict[str, Any] = {}
    for name, values in parts.items():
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
