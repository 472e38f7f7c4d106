"""NAMformerSurvival and GAMformerSurvival."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from glassformer.analysis.decision_curve import decision_curve, horizon_of, judged_at
from glassformer.analysis.evaluation import evaluation
from glassformer.analysis.risk_groups import usual_time
from glassformer.analysis.survival_curves import Curves
from glassformer.common.arguments import check_count, check_flag
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.common.pickles import public
from glassformer.data.frames.dask_frames import is_partitioned
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.rows import Labelled
from glassformer.data.schema.schema import Roles
from glassformer.data.schema.survival import check_distinct, read_strata, survival_columns
from glassformer.estimators.base import AdditiveEstimator
from glassformer.estimators.docstrings import with_parameters
from glassformer.estimators.gamformer import _GAMformer
from glassformer.estimators.namformer import _NAMformer
from glassformer.estimators.partitions import by_partition
from glassformer.families.base import Family, ScoredRows
from glassformer.families.survival.family import CONCORDANCE, Survival
from glassformer.families.survival.risk_sets import RiskSets, ranked
from glassformer.families.survival.strata import Strata
from glassformer.fitting.partitioned import why_whole
from glassformer.fitting.problem import Recipe, TargetReader, read_for_family

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(repr=False, eq=False, kw_only=True)
class SurvivalEstimator(AdditiveEstimator):
    """Times that may be censored.

    Parameters
    ----------
    entry : column name, optional
        The time after which each row is at risk, on the same clock as the target's time.
    strata : column name, optional
        Each level has a baseline of its own, and rows are compared only within it. `predict` does
        not need the column, and survival curves do.
    """

    entry: Name | None = None
    strata: Name | None = None

    _families = (Survival,)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to times that may be censored.

        Parameters
        ----------
        X : frame or array
            The features, and any columns that arguments such as `entry` and `strata` name.
        y : frame, array or structured array
            Two columns: the time, and whether it ended with the event (true or false, 1 or 0, yes
            or no). Durations are counted in days. scikit-survival's arrays work as they are.
        sample_weight : array, optional
            Only the ratios between weights matter.

        Returns
        -------
        self

        Examples
        --------
        >>> outcome = pd.DataFrame({"years": y, "died": labels == "bad"})
        >>> gf.GAMformerSurvival(pairs=0).fit(X, outcome).target_name_
        'years'
        """
        super().fit(X, y, sample_weight)
        if (columns := survival_columns(y)).named:
            time, event = columns.names
            family = replace(self._family, event_name=event)
            self._model = replace(self._model, target_name=time, family=family)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The log of each row's hazard ratio to the average training row. Higher means sooner.

        Parameters
        ----------
        X : frame or array

        Returns
        -------
        array of shape (rows,)

        Examples
        --------
        >>> survival.predict(X).shape
        (300,)
        """
        if is_partitioned(X):
            return by_partition(self.predict, X)
        rows = self._new_rows(X)
        return self._fitted.score(rows.values, rows.offset)[:, 0]

    def predict_survival(self, X: Any, times: Any, *, bands: bool = False) -> pd.DataFrame:
        """Each row's chance of being free of the event at each time, from time zero.

        Parameters
        ----------
        X : frame or array
        times : number or list of numbers
            In the target's units. Beyond the longest follow-up the chance is NaN.
        bands : bool, default False
            Add 95% limits, for the errors of the baseline and of the terms together.

        Returns
        -------
        DataFrame
            A row for each row of X, and a column for each time. With `bands` the columns are
            (time, "survival" / "lower" / "upper").

        Examples
        --------
        >>> survival.predict_survival(X, [1, 2]).columns.tolist()
        [1, 2]
        >>> survival.predict_survival(X, [1, 2], bands=True)[2].columns.tolist()
        ['survival', 'lower', 'upper']
        """
        check_flag("bands", bands)
        if is_partitioned(X):
            return by_partition(self.predict_survival, X, times=times, bands=bands)
        checked, rows = self._family.checked_times(times), self._new_rows(X)
        curves, columns = Curves.of(self._fitted, rows), pd.Index(np.atleast_1d(times), name="time")
        if not bands:
            return pd.DataFrame(curves.survival(checked), rows.frame.index, columns)
        columns = pd.MultiIndex.from_product([columns, ["survival", "lower", "upper"]])
        chances = curves.with_bands(checked).reshape(-1, len(columns))
        return pd.DataFrame(chances, rows.frame.index, columns)

    def predict_survival_function(self, X: Any) -> np.ndarray:
        """Each row's survival curve as a function of time, as scikit-survival's scorers take it.

        Parameters
        ----------
        X : frame or array

        Returns
        -------
        array of shape (rows,)
            Functions. Each takes a time or a list of times, and gives what `predict_survival` does.

        Examples
        --------
        >>> survival.predict_survival_function(X)[0]([1, 2]).shape
        (2,)
        """
        curves = Curves.of(self._fitted, self._new_rows(X))
        rows = zip(curves.score, curves.codes, strict=True)
        return np.array([partial(_survival_at, self._family, *row) for row in rows])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance, which scikit-learn's searches then maximise.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        float
            0.5 is chance, and 1 is a perfect ranking.

        Examples
        --------
        >>> survival.score(X, outcome) > 0.5
        True
        """
        # Ranking needs no baseline, so a fold may hold strata that the fit never saw.
        ranking = self._with(replace(self._fitted, family=Survival()))
        return float(CONCORDANCE.of(ranking._scored_rows(X, y, sample_weight)[1]))

    def plot_survival(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        ax: "Axes | None" = None,
        *,
        n_groups: int = 4,
    ) -> "Figure":
        """Kaplan–Meier curves by risk group, beside the predicted ones, with the rows at risk.

        With no `y`, it draws the predicted curve of each of up to ten rows, with its 95% band.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.
        n_groups : int, default 4
            How many groups of equal weight, from 1 to 10.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> survival.plot_survival(X, outcome, n_groups=3).savefig("survival.png")
        >>> survival.plot_survival(X.head(2)).savefig("patients.png")
        """
        from glassformer.plots.survival import plot_curves, plot_survival

        if y is None:
            return plot_curves(Curves.of(self._fitted, self._new_rows(X)), ax)
        check_count("n_groups", n_groups, 1, 10)
        return plot_survival(self._fitted, self._scored_rows(X, y, sample_weight)[1], n_groups, ax)

    def plot_calibration(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        ax: "Axes | None" = None,
        *,
        time: Any = None,
    ) -> "Figure":
        """The risk of the event by one time: Kaplan–Meier's against the predicted, by risk group.

        Parameters
        ----------
        X, y, sample_weight, ax
            As for `plot_survival`.
        time : number, optional
            In the target's units. By default, that by which about half of the events happened.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> survival.plot_calibration(X, outcome, time=3).axes[0].get_xlabel()
        'Predicted risk by years = 3'
        """
        from glassformer.plots.survival import plot_calibration_at

        rows = self._scored_rows(X, y, sample_weight)[1]
        return plot_calibration_at(self._fitted, rows, self._time(time, rows), ax)

    def evaluate(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        by: Any = None,
        *,
        bins: Any = None,
        intervals: bool = False,
        time: Any = None,
    ) -> pd.DataFrame:
        """The deviance, concordance and calibration, on all the rows or segment by segment.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        by, bins, intervals
            As for any other model: the segments, their bands, and whether to add 95% limits.
        time : number, optional
            Add `auc`, `brier`, `actual_risk` and `expected_risk`, for the event by this time.

        Returns
        -------
        pandas.DataFrame
            A row a segment: its `rows`, the measures, its `weight`, and its mean `actual` and
            `expected` events. An undefined measure is NaN, and a warning says why.

        Examples
        --------
        >>> survival.evaluate(X, outcome, time=3)[["auc", "brier"]].shape
        (1, 2)
        """
        given, segments = self._given(X, y, sample_weight, by)
        given = replace(given, model=judged_at(given.model, time))
        return evaluation(given, segments, bins, intervals)

    def decision_curve(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        time: Any,
        thresholds: Any = None,
    ) -> pd.DataFrame:
        """The net benefit of treating the rows whose risk by one time reaches each threshold.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        time : number
            In the target's units.
        thresholds : list of numbers, optional
            Risks. The default is each whole percentage.

        Returns
        -------
        pandas.DataFrame
            A row a threshold, and the columns `model`, `treat_all` and `treat_none`. Each is the
            share of true positives, less that of false ones times the threshold's odds.

        Examples
        --------
        >>> survival.decision_curve(X, outcome, time=3, thresholds=[0.1, 0.2]).shape
        (2, 3)
        """
        rows = self._scored_rows(X, y, sample_weight)[1]
        return decision_curve(horizon_of(rows, self._family.one_time(time)), thresholds)

    def plot_decision_curve(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        ax: "Axes | None" = None,
        *,
        time: Any = None,
    ) -> "Figure":
        """`decision_curve` as a chart. The model is of use where it lies above both other lines.

        Parameters
        ----------
        X, y, sample_weight, ax, time
            As for `plot_calibration`.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> survival.plot_decision_curve(X, outcome, time=3).axes[0].get_ylabel()
        'Net benefit'
        """
        from glassformer.plots.survival import plot_decision_curve

        rows = self._scored_rows(X, y, sample_weight)[1]
        return plot_decision_curve(self._fitted, rows, self._time(time, rows), ax)

    def _time(self, time: Any, rows: ScoredRows) -> float:
        return self._family.one_time(usual_time(rows) if time is None else time)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @property
    def _family(self) -> Survival:
        return cast(Survival, self._fitted.family)

    def _recipe(self) -> Recipe:
        return replace(super()._recipe(), why_whole=why_whole({"event": True}))

    def _target_reader(self) -> TargetReader:
        return _read_survival


def _survival_at(family: Survival, score: np.ndarray, code: int, times: Any) -> np.ndarray:
    chances = family.survival(score[None], family.checked_times(times), np.array([code]))
    return chances.reshape(np.shape(times))


def _read_survival(
    frame: Frame, y: Any, sample_weight: Any, roles: Roles
) -> tuple[Labelled, Family]:
    rows, family = read_for_family(Survival(), frame, y, sample_weight, roles)
    if not family.events(rows.y)[0]:
        which = "every row" if sample_weight is None else "every row that has weight"
        raise InputError(
            f"There are no events: {quote(survival_columns(y).names[1])} marks {which} as "
            "censored, so there is nothing to fit."
        )
    if roles.strata is None:
        return rows, family
    name = frame.own_name(roles.strata)
    levels, codes = read_strata(rows.frame, name)
    check_distinct(levels, name)
    if RiskSets(ranked(rows.y), rows.weight).are_alone:
        raise InputError(
            f"No event has another row at risk beside it in its stratum of {quote(name)}, so there "
            "is nothing to compare. Use wider strata."
        )
    return rows, Survival(by_stratum=Strata.named(name, levels, codes))


@public
@with_parameters
@dataclass(repr=False, eq=False, kw_only=True)
class NAMformerSurvival(_NAMformer, SurvivalEstimator):
    """A transformer for censored times, with a readable hazard ratio for each feature.

    It assumes proportional hazards, which `summary` tests.

    Examples
    --------
    >>> gf.NAMformerSurvival(entry="enrolled", groups="patient")
    NAMformerSurvival(entry='enrolled', groups='patient')
    """


@public
@with_parameters
@dataclass(repr=False, eq=False, kw_only=True)
class GAMformerSurvival(_GAMformer, SurvivalEstimator):
    """An additive model for censored times, written by a pretrained transformer in one pass.

    It assumes proportional hazards, which `summary` tests.

    Examples
    --------
    >>> fitted = gf.GAMformerSurvival(pairs=0).fit(X, outcome)
    >>> fitted.effect("region", reference="north", scale="ratio").loc["north", "effect"]
    np.float64(1.0)
    """
