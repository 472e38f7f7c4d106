"""`compare` and `Comparison`: models judged on the same rows."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from glassformer.analysis.comparison import ComparedModels
from glassformer.estimators.entries import compare_entries

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Comparison:
    """Models, cards or plain predictions, judged on the same rows. `compare` makes one.

    Examples
    --------
    >>> comparison = gf.compare({"new": model, "flat": np.full(300, y.mean())}, X, y)
    >>> isinstance(comparison, gf.Comparison)
    True
    """

    def __init__(self, _contest: ComparedModels) -> None:
        self._contest = _contest  # pickles hold this name

    def __repr__(self) -> str:
        own = self.measures[[measure.name for measure in self._contest.family.measures]]
        return f"Comparison on {len(self._contest.first):,} rows\n{own}"

    @property
    def measures(self) -> pd.DataFrame:
        """A row an entry: the measures of `evaluate`, and how each differs from the first entry's.

        `<name>_difference` is the entry's less the first's. Its 95% limits,
        `<name>_difference_lower` and `<name>_difference_upper`, are paired row by row.

        Examples
        --------
        >>> measures = gf.compare({"new": model, "flat": np.full(300, y.mean())}, X, y).measures
        >>> bool(measures.loc["flat", "deviance_difference_lower"] > 0)
        True
        """
        return self._contest.measures.copy()

    def plot_double_lift(
        self, ax: "Axes | None" = None, *, other: Any = None, toward: Any = None
    ) -> "Figure":
        """Who is right where two entries disagree: rows in tenths, by one's ratio to the other.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.
        other : optional
            The entry to set the first against. The default is the second.
        toward : optional
            With more than two classes, the one whose probabilities are drawn: by default the last.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> comparison = gf.compare({"new": model, "flat": np.full(300, y.mean())}, X, y)
        >>> len(comparison.plot_double_lift().axes[0].lines)
        3
        """
        from glassformer.plots.comparison import plot_double_lift

        return plot_double_lift(self._contest, other, toward, ax)

    def plot_dislocation(
        self, ax: "Axes | None" = None, *, other: Any = None, toward: Any = None
    ) -> "Figure":
        """How much of the weight moves how far, when the first entry takes another's place.

        Parameters
        ----------
        ax, other, toward
            As for `plot_double_lift`.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> comparison = gf.compare({"new": model, "old": np.full(300, y.mean())}, X, y)
        >>> comparison.plot_dislocation().axes[0].get_xlabel()
        'Change from old to new'
        """
        from glassformer.plots.comparison import plot_dislocation

        return plot_dislocation(self._contest, other, toward, ax)

    def plot_decision_curve(self, ax: "Axes | None" = None) -> "Figure":
        """For two classes: each entry's net benefit at every threshold, beside all and none.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> comparison = gf.compare({"new": classifier, "coin": np.full(300, 0.5)}, X, labels)
        >>> comparison.plot_decision_curve().axes[0].get_ylabel()
        'Net benefit'
        """
        from glassformer.plots.comparison import plot_decision_curve

        return plot_decision_curve(self._contest, ax)


def compare(models: Mapping[Any, Any], X: Any, y: Any, sample_weight: Any = None) -> Comparison:
    """Judge models, cards or plain predictions on the same rows.

    The first model or card gives the family, the exposure and the groups that all are judged by.

    Parameters
    ----------
    models : dict
        Two or more, by name. Each is a fitted model, a card, a scikit-learn estimator, or a
        prediction for each row as `predict` would give it: a total, if there is an exposure. For
        classes give probabilities: of the second class, or a column a class.
    X : frame or array
        The rows, which none of the models should have been fitted on.
    y : array
        Their target.
    sample_weight : array, optional
        A weight a row.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> comparison = gf.compare({"new": frequency, "old": np.full(300, claims.mean())}, X, claims)
    >>> list(comparison.measures.index)
    ['new', 'old']
    """
    return Comparison(compare_entries(models, X, y, sample_weight))
