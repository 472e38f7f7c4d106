"""What all four estimators share. They check arguments, and delegate the work."""

import os
from abc import ABCMeta, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from glassformer.additive.model import AdditiveModel, Estimate
from glassformer.arguments import check_count, check_n_jobs
from glassformer.data.names import Name
from glassformer.data.sample import Sample
from glassformer.data.schema import Roles, Schema, infer_schema
from glassformer.data.table import Table, as_table
from glassformer.data.targets import role_groups
from glassformer.errors import InputError
from glassformer.estimators.inputs import Labelled, NewRows, name_of, read_new_rows
from glassformer.estimators.model_file import describe, save_model
from glassformer.families.base import Family
from glassformer.present import frames
from glassformer.present.effects import effect_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(repr=False, eq=False, kw_only=True)
class AdditiveEstimator(BaseEstimator, metaclass=ABCMeta):
    """A dataclass, so that each parameter is declared once and reaches every `__init__`."""

    categorical: Sequence[Name] | None = None
    special: Mapping[Name, Sequence[float]] | None = None
    offset: Name | None = None
    groups: Name | None = None
    time: Name | None = None
    device: str = "cpu"
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | np.random.Generator | None = None
    verbose: bool = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on a frame or an array, with its numbers, text, dates and missing values as they are.

        Only the ratios between weights matter. A row with zero weight is as good as absent.
        """
        self._check_arguments()
        roles = Roles(getattr(self, "exposure", None), self.offset, self.groups, self.time)
        rows, family, classes = self._read_training_rows(as_table(X), y, sample_weight, roles)
        schema, values = infer_schema(
            rows.table, categorical=self.categorical, special=self.special, roles=roles
        )
        estimate, scores = self._estimate(rows.sample(schema.features, values, roles), family)
        self._model = AdditiveModel(schema, family, estimate, classes, name_of(y), scores)
        self._description = describe(self)
        return self

    def explain(self, X: Any) -> pd.DataFrame:
        """Each row's terms, on the link scale. They add up to its score.

        The columns are `intercept`, `offset` if any, one a feature, and `remainder` if any.
        With more than two classes they have two levels: class, then term.
        """
        rows = self._new_rows(X)
        return frames.explanation(self._fitted, rows.values, rows.offset, rows.table.index)

    def effect(
        self,
        feature: Name,
        *,
        reference: Any = None,
        scale: Literal["link", "ratio"] = "link",
        kind: Literal["additive", "marginal"] = "additive",
    ) -> pd.DataFrame:
        """A feature's table: its `effect` at each knot or level, and the training `rows` there.

        `reference` gives contrasts with that value. `scale="ratio"` gives relativities or odds
        ratios. `kind="marginal"` gives the mean score around each value, less the overall mean,
        which also holds the effects of correlated features.
        """
        return effect_frame(self._fitted, feature, reference, scale, kind)

    def summary(self) -> pd.DataFrame:
        """The terms by `importance`: the mean absolute effect on the training rows."""
        return frames.summary(self._fitted)

    def evaluate(
        self, X: Any, y: Any, sample_weight: Any = None, by: Name | None = None
    ) -> pd.DataFrame:
        """The deviance and the usual measures: one row, or one for each value of column `by`."""
        model, owner = self._fitted, type(self).__name__
        table = model.schema.align(as_table(X), owner)
        roles = replace(model.schema.roles, groups=None, time=None)
        rows = Labelled.of(table, self._read_known_target(y, table.n_rows), sample_weight, roles)
        model.family.check_target(rows.target)
        sample = rows.sample(model.schema.features, model.schema.apply(rows.table, owner), roles)
        groups = None if by is None else role_groups(rows.table, by)
        return frames.evaluation(model, sample, groups, by)

    def plot(self, feature: Name | None = None, ax: "Axes | None" = None) -> "Figure":
        """One feature's effect with the data's density, or the leading features' together."""
        from glassformer.present.shape_plots import plot_shapes

        return plot_shapes(self._fitted, feature, ax)

    def plot_explanation(self, row: Any, ax: "Axes | None" = None) -> "Figure":
        """How one row's terms add up to its score. `row` is a one-row table, a Series or a dict."""
        from glassformer.present.explanation_plot import plot_explanation

        rows = self._new_rows(_as_one_row(row))
        if rows.table.n_rows != 1:
            raise InputError(f"plot_explanation takes one row, not {rows.table.n_rows:,}.")
        return plot_explanation(self._fitted, rows.values, rows.offset, ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `glassformer.load` opens."""
        model = self._fitted
        save_model(path, self._description, model)

    @property
    def remainder_share_(self) -> float:
        """The share of the score's variance that the tables do not show."""
        return self._fitted.estimate.remainder_share

    @property
    def validation_scores_(self) -> dict[str, float]:
        """The measures of `evaluate`, on rows that were held out inside the fit."""
        return dict(self._fitted.validation_scores)

    @property
    def schema_(self) -> Schema:
        """What each column was taken to be."""
        return self._fitted.schema

    @property
    def target_name_(self) -> Name | None:
        return self._fitted.target_name

    @property
    def n_features_in_(self) -> int:
        return len(self.schema_.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        schema = self.schema_
        if not schema.named or not all(isinstance(name, str) for name in schema.columns):
            raise AttributeError("The model was fitted on columns that had no text names.")
        return np.array(schema.columns, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def _fitted(self) -> AdditiveModel:
        check_is_fitted(self)
        return self._model

    def _new_rows(self, X: Any) -> NewRows:
        return read_new_rows(X, self.schema_, type(self).__name__)

    def _check_arguments(self) -> None:
        check_n_jobs(self.n_jobs)

    def _rng(self) -> np.random.Generator:
        """Without a `random_state`, NumPy's global stream is left alone too."""
        if self.random_state is None or isinstance(self.random_state, np.random.Generator):
            return np.random.default_rng(self.random_state)
        if not isinstance(self.random_state, np.random.RandomState):
            check_count("random_state", self.random_state, 0, 2**32 - 1)
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31))

    @abstractmethod
    def _read_training_rows(
        self, table: Table, y: Any, sample_weight: Any, roles: Roles
    ) -> tuple[Labelled, Family, np.ndarray | None]:
        """The rows, their family and any classes."""

    @abstractmethod
    def _read_known_target(self, y: Any, n_rows: int) -> np.ndarray:
        """A target in the fitted model's terms."""

    @abstractmethod
    def _estimate(self, sample: Sample, family: Family) -> tuple[Estimate, dict[str, float]]:
        """The method's estimate and its validation scores."""


def _as_one_row(row: Any) -> Any:
    if isinstance(row, pd.Series | dict):
        return [dict(row)]
    return [row] if isinstance(row, list | tuple | np.ndarray) and np.ndim(row) == 1 else row
