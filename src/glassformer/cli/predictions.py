"""The columns that `predict` writes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.survival_curves import curve_columns
from glassformer.cli.kept_columns import copiers
from glassformer.common.arguments import check_number
from glassformer.common.errors import InputError
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.frame import Frame
from glassformer.data.grid.rows import NewRows
from glassformer.estimators.scorer import Scorer
from glassformer.families.classification import Classes
from glassformer.families.outputs import Output, Predicted
from glassformer.model.model import AdditiveModel
from glassformer.model.outputs import output_columns
from glassformer.model.prediction_bands import band_limits, require_posterior

_MOST_CELLS = 2_000_000  # in the output for one chunk

Explainer = Callable[[Frame], pd.DataFrame]


def explainer(model: Any, by_feature: bool) -> Explainer:
    if isinstance(model, Scorer):
        return model.shap_values if by_feature else model.explain
    if by_feature:
        raise InputError("A card is explained by its printed figures, which --explain gives.")
    return lambda frame: model._scorer.parts(model._new_rows(frame))


def check_band(model: Any, level: float) -> None:
    """Before any row is read or written."""
    check_number("--band", level, zero=False, below=1)
    if not isinstance(model, Scorer):
        raise InputError("A card has no bands for its predictions. Use its model's file.")
    require_posterior(model._fitted)


def prediction_frames(
    model: Any,
    outputs: Sequence[Output],
    chunks: Chunks,
    keep: Sequence[str],
    explain: Explainer | None,
    as_text: bool,
    band: float | None = None,
    times: np.ndarray | None = None,
    reasons: Explainer | None = None,
) -> Iterator[pd.DataFrame]:
    """For each chunk: kept columns, the outputs, any band at this level, terms and reasons."""
    copier_of = copiers(chunks, keep, as_text)

    def output(frame: Frame) -> pd.DataFrame:
        kept = {str(name): copy(frame.column(name)) for name, copy in copier_of.items()}
        predictions = _predictions(model, outputs, frame, band, times)
        columns = _renamed_apart(kept, predictions, " (input)") | predictions
        if explain:
            columns |= _renamed_apart(_terms(explain(frame)), columns, " (term)")
        if reasons:
            given = {str(name): x.array for name, x in reasons(frame).items()}
            columns = _renamed_apart(columns, given, " (other)") | given
        return pd.DataFrame(columns)

    width = len(outputs) * (len(model._fitted.terms) if explain or reasons else 1)
    width += 0 if times is None else 3 * len(times)
    chunks = chunks.split(max(1, _MOST_CELLS // width))
    return chunks.results(output)


def _predictions(
    model: Any,
    outputs: Sequence[Output],
    frame: Frame,
    band: float | None,
    times: np.ndarray | None,
) -> dict[str, Any]:
    rows = model._new_rows(frame)
    columns = output_columns(model._fitted, outputs, rows.values, rows.offset, rows.exposure)
    if not isinstance(model, Scorer):  # a card
        columns[model._scorer.printed.result] = model._scorer.score(rows)
    if times is not None:
        columns |= curve_columns(model._fitted, rows, times, band)
    return columns if band is None else columns | _band_columns(model._fitted, rows, band)


def _band_columns(model: AdditiveModel, rows: NewRows, level: float) -> dict[str, np.ndarray]:
    """Each is named for the column that it bounds, as `prediction_lower` is."""
    limits = band_limits(model, level, rows.values, rows.offset, rows.exposure)
    names = [output.name for output in model.family.outputs if isinstance(output, Predicted)]
    names = names[-limits.shape[1] :] if isinstance(model.family, Classes) else names[:1]
    return {
        f"{name}_{end}": limits[:, k, side]
        for k, name in enumerate(names)
        for side, end in enumerate(("lower", "upper"))
    }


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
