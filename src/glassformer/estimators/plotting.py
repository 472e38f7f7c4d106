"""The methods that draw a fitted model."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.data.frames.names import Name
from glassformer.estimators.fitted import Fitted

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
        """A term's effect with its band, several chosen terms', or the leading terms'.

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
        'against age = 40'
        """
        from matplotlib.axes import Axes

        from glassformer.plots.effects import plot_effects

        if isinstance(other, Axes):
            other, ax = None, other
        if other is not None and (feature is None or isinstance(feature, tuple | list)):
            raise InputError('Name a pair by its two features, as in `plot("a", "b")`.')
        names = feature if other is None else (feature, other)
        return plot_effects(self._fitted, names, ax, scale, reference)

    def plot_forest(
        self, features: Any = None, ax: "Axes | None" = None, *, reference: Any = None
    ) -> "Figure":
        """A forest plot: each feature's contrasts with their bands, as ratios where there are any.

        A level is set against the commonest one or, in a fixed column, the first. A number is read
        at its quartiles, against its median.

        Parameters
        ----------
        features : name or list, optional
            The default is the leading twelve, with fixed ones first and no random ones.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.
        reference : dict, optional
            Another reference for some of the features, by name.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> figure = survival.plot_forest(["region"], reference={"region": "south"})
        >>> [label.get_text() for label in figure.axes[0].get_yticklabels()]
        ['region', 'east', 'north', 'south']
        """
        from glassformer.plots.forest import plot_forest

        return plot_forest(self._fitted, features, reference, ax)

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
        """The actual mean against the predicted one: a smooth curve with its band, and tenths.

        A quantile's model has the actual quantile against the predicted one.

        Parameters
        ----------
        X, y, sample_weight
            As for `evaluate`.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> classifier.plot_calibration(X, labels).savefig("calibration.png")
        """
        from glassformer.analysis.given import grouped
        from glassformer.plots.performance import plot_calibration

        frame, rows = self._scored_rows(X, y, sample_weight)
        target = grouped(rows.target, frame, self._fitted.schema.roles)
        return plot_calibration(self._fitted, replace(rows, target=target), ax)

    def plot_lift(
        self, X: Any, y: Any, sample_weight: Any = None, ax: "Axes | None" = None
    ) -> "Figure":
        """The means of ten groups ranked by prediction, as multiples of the overall mean.

        Parameters
        ----------
        X, y, sample_weight, ax
            As for `plot_calibration`.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> frequency.plot_lift(X, claims).savefig("lift.png")
        """
        from glassformer.plots.performance import plot_lift

        return plot_lift(self._fitted, self._scored_rows(X, y, sample_weight)[1], ax)

    def plot_explanation(self, row: Any, ax: "Axes | None" = None) -> "Figure":
        """How one row's terms add up to its score.

        Parameters
        ----------
        row : one-row table, Series or dict
        ax : matplotlib.axes.Axes, optional
            Where to draw. With several classes it holds the likeliest one's panel alone.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> classifier.plot_explanation(X.iloc[0]).savefig("row.png")
        """
        from glassformer.plots.bars import plot_explanation

        rows = self._new_rows(_as_one_row(row))
        if rows.frame.n_rows != 1:
            raise InputError(f"plot_explanation takes one row, not {rows.frame.n_rows:,}.")
        return plot_explanation(self._fitted, rows.values, rows.offset, ax)


def _as_one_row(row: Any) -> Any:
    if isinstance(row, pd.Series | dict):
        return [dict(row)]
    return [row] if isinstance(row, list | tuple | np.ndarray) and np.ndim(row) == 1 else row
