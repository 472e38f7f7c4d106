"""The regressor and classifier mixins, which both methods share."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Self, cast

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from glassformer.common.arguments import check_flag
from glassformer.common.errors import InputError
from glassformer.common.messages import quietly
from glassformer.data.frames.dask_frames import is_partitioned
from glassformer.data.frames.frame import as_frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.rows import compare_indexes
from glassformer.data.grid.sample import at_most
from glassformer.data.schema.targets import as_classes
from glassformer.estimators.base import AdditiveEstimator
from glassformer.estimators.partitions import by_partition
from glassformer.families.base import Family
from glassformer.families.binomial import Binomial
from glassformer.families.classification import Classes
from glassformer.families.logged import logged_type, wants_log
from glassformer.families.negative_binomial import NegativeBinomial
from glassformer.families.ordinal import Ordinal
from glassformer.families.quantile import Quantile
from glassformer.families.registry import regression_family
from glassformer.families.regression import Amounts, LogAmounts, Tweedie
from glassformer.fitting.cap import check_cap
from glassformer.fitting.link_choice import MOST_ROWS, gain_of_log
from glassformer.fitting.ordered_classes import given_order, read_ordered_classes
from glassformer.fitting.problem import (
    Recipe,
    TargetReader,
    read_classes,
    read_for_family,
    read_problem,
)
from glassformer.model.intervals import USUAL_LEVEL, require_intervals
from glassformer.model.outputs import output_columns

_FAMILY_PARAMETERS = {"family__power": Tweedie, "family__q": Quantile}


@dataclass(repr=False, eq=False, kw_only=True)
class Regressor(RegressorMixin, AdditiveEstimator):
    """Amounts and counts.

    Parameters
    ----------
    family : str, Tweedie or Quantile, default="gaussian"
        "gaussian"; "huber", which outliers hardly move; or "quantile", the median. With a log
        link: "poisson", "negative_binomial", "gamma" or "tweedie". With a logit link:
        "binomial", for successes in `exposure` trials.
    exposure : column name, optional
        The target is a total over this column, and so is the prediction.
    intervals : bool, default=False
        Measure errors on held-out rows, for `predict_interval`. It can cost five more fits.
    link : {"identity", "log", "auto"}, default="identity"
        For the Gaussian, Huber and quantile families. With "log" effects multiply, under the same
        loss. "auto" takes the log where it is clearly better on held-out rows.
    cap : float, optional
        Fit the effects to targets capped at this, so that a few large claims do not shape them. The
        excess is spread evenly, and the predicted total is the actual one. With an `exposure` it
        caps each row's total. It is not for the Huber, quantile and binomial families.
    """

    family: str | Family | Quantile = "gaussian"
    exposure: Name | None = None
    intervals: bool = False
    link: Literal["identity", "log", "auto"] = "identity"
    cap: float | None = None

    _families = (Amounts, LogAmounts, Binomial)

    @property
    def link_(self) -> str:
        """The fitted model's link: "identity", "log" or, for the binomial family, "logit".

        Examples
        --------
        >>> gf.GAMformerRegressor(link="log", pairs=0).fit(X, claims).link_
        'log'
        """
        return self._fitted.family.link.name

    @property
    def dispersion_(self) -> float:
        """The negative binomial's: a count's variance is mean + dispersion * mean ** 2.

        Examples
        --------
        >>> counts = gf.GAMformerRegressor(family="negative_binomial", pairs=0).fit(X, claims)
        >>> counts.dispersion_ < 0.1  # these claims vary no more than Poisson's
        True
        """
        if not isinstance(family := self._fitted.family, NegativeBinomial):
            raise AttributeError('Only family="negative_binomial" has a `dispersion_`.')
        return family.dispersion

    def predict(self, X: Any) -> np.ndarray:
        """The mean of the target or, for a `Quantile` family, that quantile.

        Parameters
        ----------
        X : frame, array, dict or Series
            Rows with the columns of the fit, or one row. A Dask frame gives a lazy result.

        Returns
        -------
        ndarray of shape (rows,)
            With an `exposure` it is a total, not a rate.

        Examples
        --------
        >>> model.predict(X).shape
        (300,)
        """
        if is_partitioned(X):
            return by_partition(self.predict, X)
        rows = self._new_rows(X)
        mean = self._fitted.family.predict(self._fitted.score(rows.values, rows.offset))[:, 0]
        return mean if rows.exposure is None else mean * rows.exposure

    def predict_interval(self, X: Any, level: float = USUAL_LEVEL) -> pd.DataFrame:
        """A range for each row's new observation, from a fit with `intervals=True`.

        It is wider where the noise is, and stays within the family's range. The level holds on
        average over rows like those of the fit, and not for each row.

        Parameters
        ----------
        X : frame, array, dict or Series
            Rows with the columns of the fit, or one row. A Dask frame gives a lazy result.
        level : float, default=0.9
            The share of outcomes that should lie inside. As many fall below as above.

        Returns
        -------
        DataFrame
            `lower` and `upper`, with X's index. With an `exposure` they are totals.

        Examples
        --------
        >>> ranged = gf.GAMformerRegressor(intervals=True, pairs=0, random_state=0).fit(X, y)
        >>> ends = ranged.predict_interval(X, level=0.8)
        >>> ends.columns.tolist()
        ['lower', 'upper']
        >>> bool(0.75 < y.between(ends["lower"], ends["upper"]).mean() < 0.9)
        True
        """
        model = self._fitted
        outputs = require_intervals(model.intervals).outputs(level)
        if is_partitioned(X):
            return by_partition(self.predict_interval, X, level=level)
        rows = self._new_rows(X)
        ends = output_columns(model, outputs, rows.values, rows.offset, rows.exposure)
        return pd.DataFrame(ends, index=rows.frame.index)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as in scikit-learn.

        Parameters
        ----------
        **params
            Any of the estimator's. `family__power` sets a `Tweedie` family, and `family__q` a
            `Quantile`.

        Returns
        -------
        self

        Examples
        --------
        >>> gf.GAMformerRegressor().set_params(family__power=1.2).family
        Tweedie(power=1.2)
        """
        for name, kind in _FAMILY_PARAMETERS.items():
            if name in params:
                params["family"] = kind(params.pop(name))
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        with suppress(InputError):  # tags are read before the arguments are checked
            tags.target_tags.positive_only = regression_family(self.family).valid_range[0] == 0
        return tags

    def _recipe(self) -> Recipe:
        check_flag("intervals", self.intervals)
        is_log = wants_log(self.link, regression_family(self.family), self.offset is not None)
        check_cap(self.cap, regression_family(self.family))
        cap = None if self.cap is None else float(self.cap)
        recipe = replace(super()._recipe(), family=regression_family(self.family))
        return replace(recipe, intervals=self.intervals, wants_log=is_log, cap=cap)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², which scikit-learn's searches then maximise.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        float
            1 is a perfect fit, and 0 is that of the mean.

        Examples
        --------
        >>> model.score(X, y) > 0.5
        True
        """
        compare_indexes(X, y, sample_weight)
        return float(super().score(*self._counted(X, y, sample_weight)))

    def _gain_of_log(self, X: Any, y: Any, sample_weight: Any) -> float:
        """What link="auto" would find for a fitted model, or zero if it has no such choice."""
        if logged_type(type(self._fitted.family)) is None or self.offset is not None:
            return 0.0
        frame, rows = as_frame(X), at_most(MOST_ROWS, len(y))
        y, weight = (None if x is None else np.asarray(x)[rows] for x in (y, sample_weight))
        # The fit has given its warnings, and some of its rows may be too few for its settings.
        with quietly(), suppress(InputError):
            problem = read_problem(
                frame.take(np.arange(frame.n_rows)[rows]), y, weight, self._recipe()
            )
            return gain_of_log(problem.family, problem.sample, problem.structure)
        return 0.0

    def _target_reader(self) -> TargetReader:
        return partial(read_for_family, regression_family(self.family))


@dataclass(repr=False, eq=False, kw_only=True)
class Classifier(ClassifierMixin, AdditiveEstimator):
    """Classes.

    Parameters
    ----------
    ordinal : bool or list, default=False
        The classes from lowest to highest, or True if they are numbers or an ordered categorical.
        The model then has one score and `thresholds_`, and so one table a feature.
    """

    ordinal: bool | Sequence[Any] = False

    _families = (Classes,)

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of `predict_proba`'s columns: sorted, whatever `ordinal` says.

        Examples
        --------
        >>> classifier.classes_.tolist()
        ['bad', 'good']
        """
        return np.sort(self._classes)

    @property
    def thresholds_(self) -> np.ndarray:
        """From the lowest ordered class up, the score at which lying above it has even odds.

        Examples
        --------
        >>> grades = pd.qcut(y, 3, labels=["low", "middle", "high"])
        >>> gf.GAMformerClassifier(ordinal=True, pairs=0).fit(X, grades).thresholds_.shape
        (2,)
        """
        if not isinstance(family := self._fitted.family, Ordinal):
            raise AttributeError("Only three or more classes with `ordinal` have `thresholds_`.")
        return np.array(family.thresholds)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label.

        Parameters
        ----------
        X : frame, array, dict or Series
            Rows with the columns of the fit, or one row. A Dask frame gives a lazy result.

        Returns
        -------
        ndarray of shape (rows,)
            Labels, of the type that the fit was given.

        Examples
        --------
        >>> sorted(set(classifier.predict(X)))
        ['bad', 'good']
        """
        if is_partitioned(X):
            return by_partition(self.predict, X)
        return self._classes[self._fitted.family.predict(self._score(X)).argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class.

        Parameters
        ----------
        X : frame, array, dict or Series
            Rows with the columns of the fit, or one row. A Dask frame gives a lazy result.

        Returns
        -------
        ndarray of shape (rows, classes)
            The columns follow `classes_`, and each row sums to one.

        Examples
        --------
        >>> classifier.predict_proba(X).shape
        (300, 2)
        """
        if is_partitioned(X):
            return by_partition(self.predict_proba, X)
        return self._fitted.family.predict(self._score(X))[:, self._classes.argsort()]

    def decision_function(self, X: Any) -> np.ndarray:
        """The score of each class in `classes_`. Without `ordinal`, `explain` adds up to it.

        Parameters
        ----------
        X : frame, array, dict or Series
            Rows with the columns of the fit, or one row. A Dask frame gives a lazy result.

        Returns
        -------
        ndarray of shape (rows,) or (rows, classes)
            The log-odds of the second class or, with more classes, a column each. For ordered
            classes those are log-probabilities. Their one score is the sum of `explain`.

        Examples
        --------
        >>> classifier.decision_function(X).shape
        (300,)
        """
        if is_partitioned(X):
            return by_partition(self.decision_function, X)
        score, order = self._score(X), self._classes.argsort()
        if len(order) == 2:
            return score[:, 0] if order[1] == 1 else -score[:, 0]
        if isinstance(family := self._fitted.family, Ordinal):
            return -np.column_stack([family.loss(np.full(len(score), k), score) for k in order])
        return score[:, order]

    @property
    def _classes(self) -> np.ndarray:
        """In the model's order. scikit-learn takes the columns of every output to be sorted."""
        return cast(Classes, self._fitted.family).classes

    def _score(self, X: Any) -> np.ndarray:
        rows = self._new_rows(X)
        return self._fitted.score(rows.values, rows.offset)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, which scikit-learn's searches then maximise.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        float
            The share of the rows whose label is the most probable one.

        Examples
        --------
        >>> classifier.score(X, labels) > 0.5
        True
        """
        compare_indexes(X, y, sample_weight)
        X, y, sample_weight = self._counted(X, y, sample_weight)
        return float(super().score(X, as_classes(y, self._classes), sample_weight))

    def _target_reader(self) -> TargetReader:
        order = given_order(self.ordinal)
        if order is None and not self.ordinal:
            return read_classes
        return partial(read_ordered_classes, order)
