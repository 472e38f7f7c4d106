"""The method that says how well each row's prediction is known."""

from typing import Any

import pandas as pd

from glassformer.analysis.prediction_bands import band_frame
from glassformer.data.frames.dask_frames import is_partitioned
from glassformer.estimators.fitted import Fitted
from glassformer.estimators.partitions import by_partition
from glassformer.model.prediction_bands import BAND_LEVEL


class Banded(Fitted):
    def predict_band(self, X: Any, level: float = BAND_LEVEL) -> pd.DataFrame:
        """A confidence band for each row's own prediction: how well its mean or risk is known.

        It always holds the prediction. For the range of a new outcome, see `predict_interval`.
        A model that was fitted without bands, or changed since its fit, refuses.

        Parameters
        ----------
        X : frame or array
            Rows with the columns of the fit. A Dask frame gives a lazy result.
        level : float, default=0.95
            The share of rows whose true value should lie inside.

        Returns
        -------
        DataFrame
            `lower` and `upper`, with X's index, on the scale of `predict`: totals if there is an
            `exposure`, and log hazard ratios for survival. With two classes they bound the
            probability of `classes_[1]`. With more, the columns are (class, `lower` / `upper`).

        Examples
        --------
        >>> band = model.predict_band(X)
        >>> band.columns.tolist()
        ['lower', 'upper']
        >>> bool(((band["lower"] < model.predict(X)) & (model.predict(X) < band["upper"])).all())
        True
        """
        if is_partitioned(X):
            return by_partition(self.predict_band, X, level=level)
        return band_frame(self._fitted, self._new_rows(X), level)
