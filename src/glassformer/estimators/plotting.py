"""The methods that draw a fitted model, or write its report."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.data.frames.frame import as_frame
from glassformer.data.frames.names import Name
from glassformer.estimators.fitted import Fitted
from glassformer.report.given_rows import GivenRows

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Plotting(Fitted):
    def plot(
        self,
        feature: Name | tuple[Name, Name] | list[Any] | None = None,
        other: "Name | Axes | None" = None,
        ax: "Axes | None" = None,
        *,
        scale: str = "link",
        reference: Any = None,
    ) -> "Figure":
        """A term's effect with its band, several chosen terms', or the leading features'.

        Parameters
        ----------
        feature : name, tuple or list, optional
            A feature; a pair, as `("a", "b")` or `"a & b"`; or a list of such terms.
        other : name, optional
            A pair's second feature. `ax` may also come second, as in `plot("a", ax)`.
        ax : matplotlib.axes.Axes, optional
            Where to draw one term. The default is a new figure.
        scale : {"link", "ratio"}, default "link"
            As for `effect`. Ratios are drawn on a logarithmic axis.
        reference : value or dict, optional
            As for `effect`; with several terms, a value for each name. The band is that of the
            contrast.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> figure = frequency.plot(["age", "region"], scale="ratio", reference={"age": 40})
        >>> figure.axes[0].get_title()
        'against 40'
        """
        from matplotlib.axes import Axes

        from glassformer.plots.effects import plot_effects

        if isinstance(other, Axes):
            other, ax = None, other
        if other is not None and (feature is None or isinstance(feature, tuple | list)):
            raise InputError('Name a pair by its two features, as in `plot("a", "b")`.')
        names = feature if other is None else (feature, other)
        return plot_effects(self._fitted, names, ax, scale, reference)

    def plot_importance(self, ax: "Axes | None" = None) -> "Figure":
        """The leading terms' mean absolute effects, as bars.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> model.plot_importance().savefig("importance.png")
        """
        from glassformer.plots.bars import plot_importance

        return plot_importance(self._fitted, ax)

    def plot_calibration(
        self, X: Any, y: Any, sample_weight: Any = None, ax: "Axes | None" = None
    ) -> "Figure":
        """The actual mean against the predicted one, in ten groups ranked by prediction.

        Parameters
        ----------
        X, y, sample_weight
            As for `evaluate`: best, rows that took no part in the fit.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> figure = classifier.plot_calibration(X, labels)
        """
        from glassformer.plots.performance import plot_calibration

        return plot_calibration(self._fitted, self._scored_rows(X, y, sample_weight)[1], ax)

    def plot_lift(
        self, X: Any, y: Any, sample_weight: Any = None, ax: "Axes | None" = None
    ) -> "Figure":
        """The same ten groups' means, as multiples of the overall mean.

        Parameters
        ----------
        X, y, sample_weight
            As for `evaluate`: best, rows that took no part in the fit.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> figure = frequency.plot_lift(X, claims)
        """
        from glassformer.plots.performance import plot_lift

        return plot_lift(self._fitted, self._scored_rows(X, y, sample_weight)[1], ax)

    def plot_explanation(self, row: Any, ax: "Axes | None" = None) -> "Figure":
        """How one row's terms add up to its score.

        Parameters
        ----------
        row : one-row frame, Series or dict
            With the columns of the fit.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> figure = model.plot_explanation({"age": 40, "income": 30_000, "region": "north"})
        """
        from glassformer.plots.bars import plot_explanation

        rows = self._new_rows(_as_one_row(row))
        if rows.frame.n_rows != 1:
            raise InputError(f"plot_explanation takes one row, not {rows.frame.n_rows:,}.")
        return plot_explanation(self._fitted, rows.values, rows.offset, ax)

    def report(
        self, path: str | os.PathLike[str], X: Any = None, y: Any = None, sample_weight: Any = None
    ) -> None:
        """Write the whole model as one HTML page that works offline.

        Parameters
        ----------
        path : path
            Such as "report.html".
        X : frame or array, optional
            It adds three example rows.
        y, sample_weight : array-like, optional
            With X, they add test scores, calibration and lift.

        Examples
        --------
        >>> model.report("report.html")
        """
        from glassformer.report.page import write_report

        model, rows = self._fitted, self._report_rows(X, y, sample_weight)
        write_report(path, model, self._description, rows)

    def _report_rows(self, X: Any, y: Any, sample_weight: Any) -> GivenRows | None:
        if X is None and y is not None:
            raise InputError("A report needs X to go with y.")
        if y is None and sample_weight is not None:
            raise InputError("`sample_weight` weighs the test scores, so it needs X and y.")
        if X is None:
            return None
        frame = as_frame(X)
        if frame.index is None:  # so that rows keep their numbers when some are dropped
            frame = replace(frame, index=pd.RangeIndex(frame.n_rows))
        if y is None:
            rows = self._new_rows(frame)
            return GivenRows.of(self._fitted, rows.frame, rows.values, rows.offset)
        frame, sample = self._labelled_rows(frame, y, sample_weight)
        return GivenRows.of(self._fitted, frame, sample.values, sample.target.offset, sample.target)

    def _repr_html_inner(self) -> str:
        """What scikit-learn's `_repr_html_` calls."""
        if not hasattr(self, "_description"):
            return cast(Any, super())._repr_html_inner()
        from glassformer.report.rendering import notebook_summary

        return notebook_summary(self._fitted, self._description)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_inner()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self)} | html


def _as_one_row(row: Any) -> Any:
    if isinstance(row, pd.Series | dict):
        return [dict(row)]
    return [row] if isinstance(row, list | tuple | np.ndarray) and np.ndim(row) == 1 else row
