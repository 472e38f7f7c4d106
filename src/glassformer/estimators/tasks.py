"""What sets regressors and classifiers apart, whatever their method."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, quote
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.rows import Labelled
from glassformer.data.schema.schema_json import Roles
from glassformer.data.schema.targets import code_labels, read_labels, read_target
from glassformer.estimators.base import AdditiveEstimator
from glassformer.estimators.partitions import by_partition, is_partitioned
from glassformer.families.base import Family
from glassformer.families.classification import classification_family
from glassformer.families.regression import Tweedie, regression_family


@dataclass(repr=False, eq=False, kw_only=True)
class Regressor(RegressorMixin, AdditiveEstimator):
    family: Literal["gaussian", "poisson", "gamma", "tweedie"] | Tweedie = "gaussian"
    exposure: Name | None = None

    def predict(self, X: Any) -> np.ndarray:
        """The mean of the target. With an `exposure` it is a total, not a rate."""
        if is_partitioned(X):
            return by_partition(self.predict, X)
        rows = self._new_rows(X)
        mean = self._fitted.family.mean(self._fitted.score(rows.values, rows.offset))[:, 0]
        return mean if rows.exposure is None else mean * rows.exposure

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `family__power` sets a Tweedie family."""
        if "family__power" in params:
            params["family"] = Tweedie(params.pop("family__power"))
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family != "gaussian"
        return tags

    def _read_training_rows(
        self, frame: Frame, y: Any, sample_weight: Any, roles: Roles
    ) -> tuple[Labelled, Family, None]:
        family = regression_family(self.family)
        rows = Labelled.of(frame, read_target(y, frame.n_rows), sample_weight, roles)
        family.check_target(rows.target)
        return rows, family, None

    def _read_known_target(self, y: Any, n_rows: int) -> np.ndarray:
        return read_target(y, n_rows)


class Classifier(ClassifierMixin, AdditiveEstimator):
    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of `predict_proba`'s columns."""
        return np.array(self._fitted.classes)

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
        return self._fitted.family.mean(self._score(X))

    def decision_function(self, X: Any) -> np.ndarray:
        """The score: the log-odds of the second class or, with more classes, a column each."""
        if is_partitioned(X):
            return by_partition(self.decision_function, X)
        score = self._score(X)
        return score[:, 0] if score.shape[1] == 1 else score

    def _score(self, X: Any) -> np.ndarray:
        rows = self._new_rows(X)
        return self._fitted.score(rows.values, rows.offset)

    def _read_training_rows(
        self, frame: Frame, y: Any, sample_weight: Any, roles: Roles
    ) -> tuple[Labelled, Family, np.ndarray]:
        labels, codes = read_labels(y, frame.n_rows)
        rows = Labelled.of(frame, codes, sample_weight, roles)
        present, codes = np.unique(rows.target, return_inverse=True)
        classes = labels[present]
        if len(classes) < 2:
            raise InputError(
                f"The target has only one class, {quote(classes.tolist()[0])}, and a classifier "
                "needs at least two."
            )
        if len(classes) > 2 and roles.offset is not None:
            raise InputError(f"An `offset` needs two classes, and the target has {len(classes)}.")
        return replace(rows, target=codes), classification_family(len(classes)), classes

    def _read_known_target(self, y: Any, n_rows: int) -> np.ndarray:
        codes = code_labels(y, self.classes_)
        if len(codes) != n_rows:
            raise InputError(f"X has {counted(n_rows, 'row')}, but y has {len(codes):,}.")
        return codes
