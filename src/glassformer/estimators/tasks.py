"""What sets regressors and classifiers apart, whatever their method."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, cast

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from glassformer.common.errors import InputError
from glassformer.data.frames.names import Name
from glassformer.estimators.base import AdditiveEstimator
from glassformer.estimators.partitions import by_partition, is_partitioned
from glassformer.families.base import Family
from glassformer.families.classification import Classes
from glassformer.families.registry import regression_family
from glassformer.families.regression import Amounts, LogAmounts, Tweedie
from glassformer.fitting.problem import TargetReader, read_classes, read_for_family


@dataclass(repr=False, eq=False, kw_only=True)
class Regressor(RegressorMixin, AdditiveEstimator):
    family: str | Family = "gaussian"
    exposure: Name | None = None

    _families = (Amounts, LogAmounts)

    def predict(self, X: Any) -> np.ndarray:
        """The mean of the target. With an `exposure` it is a total, not a rate."""
        if is_partitioned(X):
            return by_partition(self.predict, X)
        rows = self._new_rows(X)
        mean = self._fitted.family.predict(self._fitted.score(rows.values, rows.offset))[:, 0]
        return mean if rows.exposure is None else mean * rows.exposure

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `family__power` sets a Tweedie family."""
        if "family__power" in params:
            params["family"] = Tweedie(params.pop("family__power"))
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        with suppress(InputError):  # tags are read before the arguments are checked
            tags.target_tags.positive_only = regression_family(self.family).valid_range[0] == 0
        return tags

    def _target_reader(self) -> TargetReader:
        return partial(read_for_family, regression_family(self.family))


class Classifier(ClassifierMixin, AdditiveEstimator):
    _families = (Classes,)

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of `predict_proba`'s columns."""
        return np.array(cast(Classes, self._fitted.family).classes)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label."""
        if is_partitioned(X):
            return by_partition(self.predict, X)
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes) probabilities."""
        if is_partitioned(X):
            return by_partition(self.predict_proba, X)
        return self._fitted.family.predict(self._score(X))

    def decision_function(self, X: Any) -> np.ndarray:
        """The score: the log-odds of the second class or, with more classes, a column each."""
        if is_partitioned(X):
            return by_partition(self.decision_function, X)
        score = self._score(X)
        return score[:, 0] if score.shape[1] == 1 else score

    def _score(self, X: Any) -> np.ndarray:
        rows = self._new_rows(X)
        return self._fitted.score(rows.values, rows.offset)

    def _target_reader(self) -> TargetReader:
        return read_classes
