"""The methods that judge a fitted model, or a card, on some rows."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from glassformer.analysis.drift_periods import Drift
from glassformer.analysis.evaluation import evaluation
from glassformer.analysis.fairness import fairness_frame
from glassformer.analysis.given import Given
from glassformer.analysis.one_way import OneWay
from glassformer.analysis.segment_columns import names_columns, with_segment_columns
from glassformer.analysis.segments import By
from glassformer.common.errors import InputError
from glassformer.common.messages import quietly
from glassformer.data.frames.sources import Chunk
from glassformer.data.grid.rows import Labelled, compare_indexes
from glassformer.estimators.fitted import Fitted
from glassformer.estimators.partitioned_rows import streamed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Validating(Fitted):
    def evaluate(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        by: Any = None,
        *,
        bins: Any = None,
        intervals: bool = False,
    ) -> pd.DataFrame:
        """The deviance and the usual measures, on all the rows or segment by segment.

        Parameters
        ----------
        X : frame or array
            The rows.
        y : array
            Their target.
        sample_weight : array, optional
            A weight a row.
        by : name, Series or list of them, optional
            What makes the segments: columns of X, features, or a value for each row.
        bins : int, list, str or dict, optional
            Bands for the numbers and dates in `by`: how many, or their edges, or for dates "day",
            "week", "month", "quarter" or "year". A dict gives each column its own.
        intervals : bool, default=False
            Add each measure's 95% limits, `<name>_lower` and `<name>_upper`.

        Returns
        -------
        pandas.DataFrame
            A row a segment: its `rows`, the measures, its `weight`, and its mean `actual` and
            `expected` outcome. An undefined measure is NaN, and a warning says why.

        Examples
        --------
        >>> scores = classifier.evaluate(X, labels, by="region", intervals=True)
        >>> scores[["auc", "auc_lower", "auc_upper"]].shape
        (3, 3)
        """
        return evaluation(*self._given(X, y, sample_weight, by), bins, intervals)

    def one_way(
        self,
        X: Any,
        y: Any,
        column: Any,
        sample_weight: Any = None,
        *,
        bins: Any = None,
        by: Any = None,
    ) -> pd.DataFrame:
        """Actual against expected along one column, which need not be a feature.

        Parameters
        ----------
        X : frame or array
            The rows.
        y : array
            Their target.
        column : name or Series
            A column of X, a feature, or a value for each row.
        sample_weight : array, optional
            A weight a row.
        bins : int, list, str or dict, optional
            As for `evaluate`. By default a number with over 20 values has about ten bands. With
            periods, a word such as "year" is for them, and anything else for `column`.
        by : name or Series, optional
            A second column, which makes periods. Each band then has a row for each period.
            It may also be given second in `column`, as in ["age", "year"].

        Returns
        -------
        pandas.DataFrame
            A row a band or level: its `rows` and `weight`, its mean `actual` and `expected`
            outcome, their `ratio` with 95% limits `lower` and `upper`, and a `note` on any gap.

        Examples
        --------
        >>> list(frequency.one_way(X, claims, "age", bins=4).columns)
        ['rows', 'weight', 'actual', 'expected', 'ratio', 'lower', 'upper', 'note']
        """
        return self._one_way(X, y, column, sample_weight, bins, by).table

    def plot_one_way(
        self,
        X: Any,
        y: Any,
        column: Any,
        sample_weight: Any = None,
        ax: "Axes | None" = None,
        *,
        bins: Any = None,
        by: Any = None,
    ) -> "Figure":
        """`one_way` as a chart: actual with its 95% limits, and expected, over the weight.

        With periods it draws actual over expected, a line a period.

        Parameters
        ----------
        X, y, column, sample_weight, bins, by
            As for `one_way`.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> frequency.plot_one_way(X, claims, "region").axes[0].get_xlabel()
        'region'
        """
        from glassformer.plots.one_way import plot_one_way

        one_way = self._one_way(X, y, column, sample_weight, bins, by)
        return plot_one_way(self._fitted, one_way, ax)

    def drift(
        self, X: Any, y: Any = None, by: Any = None, sample_weight: Any = None, *, bins: Any = None
    ) -> pd.DataFrame:
        """How far new rows have moved from the training rows, by the counts stored at fit.

        Parameters
        ----------
        X : frame or array
            The new rows.
        y : array, optional
            Their target. It adds the columns of `evaluate`, on the row for the score.
        by : name, Series or list of them, optional
            What makes the periods, as for `evaluate`.
        sample_weight : array, optional
            A weight a row.
        bins : int, list, str or dict, optional
            As for `evaluate`, such as "month" for a date.

        Returns
        -------
        pandas.DataFrame
            A row a feature, one for any `offset` and `remainder`, and one named `score`. `psi` is
            the population stability index. `unseen` and `out_of_range` are shares of the weight.
            `score_shift` is the row's part in the move of the mean score, which the row for the
            score has whole. `rows` counts the period's rows, and `note` explains any gap.

        Examples
        --------
        >>> moved = model.drift(X.assign(region="north"))
        >>> list(moved.index), bool(moved.loc["region", "psi"] > 0.25)
        (['age', 'income', 'region', 'score'], True)
        """
        return Drift.of(*self._given(X, y, sample_weight, by, needs_target=False), bins).table

    def fairness(
        self,
        X: Any,
        y: Any,
        by: Any,
        threshold: float | None = None,
        sample_weight: Any = None,
        *,
        toward: Any = None,
        bins: Any = None,
        cutoff: float | None = None,
    ) -> pd.DataFrame:
        """How the model treats each group, and which terms make the difference.

        Parameters
        ----------
        X : frame or array
            The rows.
        y : array
            Their target.
        by : name, Series or list of them
            What makes the groups, as for `evaluate`. It need not be a feature.
        threshold : float, optional
            A row is selected if its probability, or its prediction, reaches this. Without one, a
            classifier selects a row for its likeliest class, and a regressor selects none.
        sample_weight : array, optional
            A weight a row.
        toward : optional
            The class that it is good to be selected for, or "higher" or "lower". Two classes, and
            ordered ones, need it. The default is a scorecard's own, and "higher" for a regressor.
        bins : int, list, str or dict, optional
            As for `evaluate`.
        cutoff : float, optional
            On a scorecard, in place of `threshold`: a row is selected with at least these points.
            A `threshold` that cannot be a probability is taken as this.

        Returns
        -------
        pandas.DataFrame
            A row a group: what its rows are selected `toward`; its `selection_rate`, and the
            `selection_ratio` of that to the highest group's; `error_rate`, `false_positive_rate`
            and `false_negative_rate`; and `actual_over_expected` with its limits. `score_gap` is
            its mean score less that of the group that is selected most, and the columns
            `gap: <term>` add up to it.

        Examples
        --------
        >>> groups = classifier.fairness(X, labels, by="region", toward="good")
        >>> float(groups["selection_ratio"].max())
        1.0
        >>> np.allclose(groups.filter(like="gap: ").sum(axis=1), groups["score_gap"])
        True
        """
        given, groups = self._given(X, y, sample_weight, by)
        selecting = self._selecting(threshold, cutoff)
        return fairness_frame(given, groups, bins, selecting, self._favoured(toward))

    def _selecting(self, threshold: Any, cutoff: Any) -> Any:
        """What a row must reach to be selected. Only a scorecard has points."""
        if cutoff is not None:
            raise InputError("`cutoff` is in a scorecard's points. For this, give a `threshold`.")
        return threshold

    def _favoured(self, toward: Any) -> Any:
        """What it is good to be selected for. Only a scorecard knows that of itself."""
        return toward

    def _one_way(
        self, X: Any, y: Any, column: Any, sample_weight: Any, bins: Any, by: Any
    ) -> OneWay:
        given, columns = self._given(X, y, sample_weight, column, by)
        if len(columns) not in (1, 2) or column is None:
            raise InputError(
                "A one-way table takes one column, and a second for any periods. For more, use "
                "evaluate(by=)."
            )
        return OneWay.read(given, columns[0], bins, columns[1:])

    def _drift_for_a_page(self, X: Any, y: Any, sample_weight: Any) -> Drift | None:
        """None if the model holds no counts. The page has these rows' warnings already."""
        with quietly(), suppress(InputError):
            given, _ = self._given(X, y, sample_weight, None, needs_target=False)
            return Drift.of(replace(given, outcomes=None))
        return None

    def _given(
        self, X: Any, y: Any, sample_weight: Any, *by: Any, needs_target: bool = True
    ) -> tuple[Given, list[By]]:
        """Any values in `by` join the frame first, so that they lose the rows that it loses."""
        model = self._fitted
        source = None
        if all(map(names_columns, by)):  # values for each row are matched with the whole frame
            source, (X, y, sample_weight) = self._in_pieces(X, y, sample_weight)
        frame, segments = self._aligned(X), []
        for each in by:
            frame, found = with_segment_columns(frame, X, each, model.schema)
            segments += found
        compare_indexes(X, y, sample_weight)
        has_target = needs_target or y is not None
        if source is not None:
            given = streamed(source, model, X, partial(self._labelled_chunk, has_target))
            return given if has_target else replace(given, outcomes=None), segments
        if not has_target:
            rows = self._without_target(frame, sample_weight)
            return Given.of(model, rows, has_target=False), segments
        rows = self._with_target(replace(frame, index=None), y, sample_weight)
        return Given.of(model, rows), segments

    def _labelled_chunk(self, has_target: bool, chunk: Chunk) -> Labelled:
        frame, _, weight = chunk
        return self._with_target(*chunk) if has_target else self._without_target(frame, weight)
