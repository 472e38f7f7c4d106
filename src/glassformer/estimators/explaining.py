"""The methods that read a fitted model. They delegate, and know nothing of how it was fitted."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from glassformer.analysis import frames
from glassformer.analysis.coefficients import coefficient_frame, variance_components
from glassformer.analysis.effects import effect_frame
from glassformer.analysis.reasons import cells_of, reasons_frame
from glassformer.analysis.shap import shap_explanation
from glassformer.data.frames.dask_frames import is_partitioned
from glassformer.data.frames.names import Name
from glassformer.estimators.partitions import by_partition
from glassformer.estimators.validating import Validating


class Explaining(Validating):
    def explain(self, X: Any) -> pd.DataFrame:
        """Each row's terms, on the link scale. They add up to its score.

        Parameters
        ----------
        X : frame or array
            The rows.

        Returns
        -------
        pandas.DataFrame
            The columns are `intercept`, `offset` if any, one a feature, `a & b` for each pair, and
            `remainder` if any. With more than two classes they have two levels: class, then term.

        Examples
        --------
        >>> terms = model.explain(X)
        >>> list(terms.columns[:4])
        ['intercept', 'age', 'income', 'region']
        >>> np.allclose(terms.sum(axis=1), model.predict(X))
        True
        """
        if is_partitioned(X):
            return by_partition(self.explain, X)
        rows = self._new_rows(X)
        return frames.explanation(self._fitted, rows.values, rows.offset, rows.frame.index)

    def shap_values(self, X: Any) -> pd.DataFrame:
        """Each feature's part of each row's score: its main, and half of each of its pairs.

        Parameters
        ----------
        X : frame or array
            The rows.

        Returns
        -------
        pandas.DataFrame
            As `explain` gives, without the pairs' columns. A remainder keeps its own column, so
            each row still adds up to its score. The shap library's plots take `shap_explanation`.

        Examples
        --------
        >>> list(model.shap_values(X).columns)
        ['intercept', 'age', 'income', 'region']
        """
        if is_partitioned(X):
            return by_partition(self.shap_values, X)
        rows = self._new_rows(X)
        return frames.shap_frame(self._fitted, rows.values, rows.offset, rows.frame.index)

    def shap_explanation(self, X: Any) -> Any:
        """`shap_values` as the shap library's plots take them. It needs that library.

        Parameters
        ----------
        X : frame or array
            The rows.

        Returns
        -------
        shap.Explanation
            The intercept is its base value. With more than two classes, take one by its name:
            `[:, :, "high"]`.

        Examples
        --------
        >>> model.shap_explanation(X).feature_names
        ['age', 'income', 'region']
        """
        rows = self._new_rows(X)
        return shap_explanation(self._fitted, rows.values, rows.offset)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the `importance` in `summary`, in the order of X at fit.

        A pair's is split evenly. A column that is no feature has zero.

        Examples
        --------
        >>> model.feature_importances_.shape, float(model.feature_importances_.sum().round(6))
        ((3,), 1.0)
        """
        return frames.column_importances(self._fitted)

    def effect(
        self,
        feature: Name,
        other: Name | None = None,
        *,
        reference: Any = None,
        scale: Literal["link", "ratio"] = "link",
        kind: Literal["additive", "marginal"] = "additive",
        at: Any = None,
    ) -> pd.DataFrame:
        """A feature's or a pair's table, with its 95% band.

        Parameters
        ----------
        feature : str or int
            The feature, or a pair's name.
        other : str or int, optional
            A pair's second feature. A pair's table does not hold its two mains.
        reference : optional
            A value, or a pair's two. The effects become contrasts with it, with their own bands.
        scale : {"link", "ratio"}, default="link"
            "ratio" gives relativities, odds ratios or hazard ratios.
        kind : {"additive", "marginal"}, default="additive"
            "marginal" gives the mean score around each value, less the overall mean, which also
            holds the effects of correlated features. It has no band, and is not for pairs.
        at : list or dict, optional
            The values to read the table at, instead of its own. For a pair, a list of (first,
            second) points, or a dict of lists that span a grid. One beyond the fitted range warns.

        Returns
        -------
        pandas.DataFrame
            A row a value: the `effect`, its band's `lower` and `upper`, and the training `rows`
            at the nearest entry of the table.

        Examples
        --------
        >>> contrasts = frequency.effect("age", at=[40, 50], reference=40, scale="ratio")
        >>> list(contrasts.columns), float(contrasts.loc[40, "effect"])
        (['effect', 'lower', 'upper', 'rows'], 1.0)
        """
        name = feature if other is None else (feature, other)
        return effect_frame(self._fitted, name, reference, scale, kind, at)

    def summary(self) -> pd.DataFrame:
        """The terms, the most important first.

        Returns
        -------
        pandas.DataFrame
            A row a term: its `importance`, the mean absolute effect, and a `p_value` for no
            effect. Where a test would not be valid that is NaN, and `note` says why. A
            survival model adds `proportional_p`, which is small if the effect changes over time.
            Last is `edf`, the effective degrees of freedom. It is NaN where it is not known.
            Every term has a row, but the frame's display folds minor pairs into one line.

        Examples
        --------
        >>> list(model.summary().columns)
        ['importance', 'p_value', 'note', 'edf']
        """
        return frames.summary(self._fitted)

    def coefficients(
        self,
        reference: Mapping[Name, Any] | None = None,
        *,
        scale: Literal["link", "ratio"] = "link",
    ) -> pd.DataFrame:
        """The slopes and contrasts of the `fixed` features, their pairs, and straight lines.

        Parameters
        ----------
        reference : dict, optional
            For some fixed columns of levels, the one that the others are set against, such as
            `{"arm": "placebo"}`. The default is the first.
        scale : {"link", "ratio"}, default="link"
            "ratio" gives the estimate and its limits as relativities, odds ratios or hazard
            ratios. The standard error stays on the link scale.

        Returns
        -------
        pandas.DataFrame
            By `term` and `contrast`: the `estimate`, its `std_error`, its 95% limits `lower` and
            `upper`, and Wald's `p_value`. A slope is per unit or, for dates and durations, per day.

        Examples
        --------
        >>> study = gf.GAMformerRegressor(fixed=["income", "region"], pairs=0).fit(X, y)
        >>> study.coefficients({"region": "south"}).loc["region"].index.tolist()
        ['east vs south', 'north vs south']
        """
        return coefficient_frame(self._fitted, reference, scale)

    @property
    def variance_components_(self) -> pd.Series:
        """The variance of each `random` column's intercepts, on the link scale.

        Last is the `residual`, where the family has one. With no random column it is empty.

        Examples
        --------
        >>> mixed = gf.GAMformerRegressor(random=["region"], pairs=0).fit(X, y)
        >>> mixed.variance_components_.index.tolist()
        ['region', 'residual']
        """
        return variance_components(self._fitted)

    def reasons(
        self, X: Any, toward: Any = None, top: int = 4, threshold: float = 0.0
    ) -> pd.DataFrame:
        """The terms that push each row furthest one way.

        Parameters
        ----------
        X : frame or array
            The rows.
        toward : optional
            A class, or "higher" or "lower". The default is the row's predicted class, or "higher".
        top : int, default=4
            How many terms a row.
        threshold : float, default=0.0
            Only an effect larger than this, on the link scale, is a reason.

        Returns
        -------
        pandas.DataFrame
            The columns are `reason_1`, `value_1`, `effect_1`, `reason_2` and so on, and are
            missing once no term pushes that way. A value is the row's own, a tuple for a pair.
            An effect is the term's value in `explain`.

        Examples
        --------
        >>> list(classifier.reasons(X, toward="bad", top=1).columns)
        ['reason_1', 'value_1', 'effect_1']
        """
        rows = self._new_rows(X)
        cells, index = cells_of(X, rows.frame), rows.frame.index
        reasons = reasons_frame(
            self._fitted, rows.values, rows.offset, cells, toward, top, threshold
        )
        return reasons if index is None else reasons.set_axis(index)
