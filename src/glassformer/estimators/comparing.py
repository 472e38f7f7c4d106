"""`compare` and `Comparison`: models judged on the same rows."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from glassformer.analysis.comparison import ComparedModels
from glassformer.analysis.movers import movers_frame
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
        said = ", each entry rebalanced to the actual total" * self._contest.is_rebalanced
        return f"Comparison on {len(self._contest.first):,} rows{said}\n{own}"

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

    def movers(
        self, by: Any = None, *, other: Any = None, threshold: float | None = None
    ) -> pd.DataFrame:
        """The segments whose predictions change most, when the first entry takes another's place.

        Parameters
        ----------
        by : name or Series, optional
            A column of X, or a value for each of its rows, in order. By default the segments of
            all columns are ranked together, and a last row has all the rows. A number with over
            20 values has about ten bands. Unless values are given, levels of under five rows are
            joined.
        other : optional
            The entry that is replaced. The default is the second.
        threshold : float, optional
            With two classes, and values in `by`: the probability of the second class at which a
            decision turns. By default a decision is the likeliest class.

        Returns
        -------
        pandas.DataFrame
            A row a segment, from the largest change: its `rows` and `weight`, each entry's
            `mean: <name>`, and the `change`. That is a ratio less one for positive amounts, and
            else a difference. Classes add `decisions_changed`, a count of rows, and
            `share_changed`, of the weight. With more than two, `class` is the one that moves most.

        Examples
        --------
        >>> old = frequency.predict(X) / np.where(X["region"] == "north", 1.25, 1)
        >>> movers = gf.compare({"new": frequency, "old": old}, X, claims).movers()
        >>> movers.index[0], round(float(movers["change"].iloc[0]), 2)
        (('region', 'north'), 0.25)
        """
        return movers_frame(self._contest, by, other, threshold)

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
        'Change from old to new, in % of the predicted y'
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
        'Net benefit, in true positives a row'
        """
        from glassformer.plots.comparison import plot_decision_curve

        return plot_decision_curve(self._contest, ax)


def compare(
    models: Mapping[Any, Any], X: Any, y: Any, sample_weight: Any = None, *, rebalance: bool = False
) -> Comparison:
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
    rebalance : bool, default=False
        First scale each entry so that its total on these rows is the actual one. A loading, or
        a trend since the fit, is then not judged as an error.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> comparison = gf.compare({"new": frequency, "old": np.full(300, claims.mean())}, X, claims)
    >>> list(comparison.measures.index)
    ['new', 'old']
    """
    return Comparison(compare_entries(models, X, y, sample_weight, rebalance).with_segments())
