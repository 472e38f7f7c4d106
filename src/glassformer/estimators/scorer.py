"""A saved model that can only score. It needs no scikit-learn, which takes seconds to import."""

import os
from dataclasses import dataclass
from typing import Any

import pandas as pd

from glassformer.analysis.frames import explanation, shap_frame
from glassformer.analysis.reasons import cells_of, reasons_frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.rows import NewRows
from glassformer.data.schema.schema import Schema
from glassformer.model.model import AdditiveModel
from glassformer.model_file.migrations import MODEL
from glassformer.model_file.model import restore_model


@dataclass(frozen=True)
class Scorer:
    """Stands in for the estimator that was saved, and has that estimator's names."""

    _fitted: AdditiveModel
    _estimator: str

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Scorer":
        with MODEL.reading(path) as saved:
            model, description = restore_model(*saved, "cpu")
        return cls(model, description.estimator)

    @property
    def schema_(self) -> Schema:
        return self._fitted.schema

    @property
    def target_name_(self) -> Name | None:
        return self._fitted.target_name

    def explain(self, X: Any) -> pd.DataFrame:
        rows = self._new_rows(X)
        return explanation(self._fitted, rows.values, rows.offset, rows.frame.index)

    def shap_values(self, X: Any) -> pd.DataFrame:
        rows = self._new_rows(X)
        return shap_frame(self._fitted, rows.values, rows.offset, rows.frame.index)

    def reasons(
        self, X: Any, toward: Any = None, top: int = 4, threshold: float = 0.0
    ) -> pd.DataFrame:
        rows = self._new_rows(X)
        cells = cells_of(X, rows.frame)
        return reasons_frame(self._fitted, rows.values, rows.offset, cells, toward, top, threshold)

    def _new_rows(self, X: Any) -> NewRows:
        return NewRows.of(X, self.schema_, self._estimator)
