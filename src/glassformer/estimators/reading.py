"""The methods that read a fitted model. They delegate, and know nothing of how it was fitted."""

from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from glassformer.additive.model import AdditiveModel
from glassformer.data.names import Name
from glassformer.data.sample import Sample
from glassformer.data.table import Table, as_table
from glassformer.data.targets import role_groups
from glassformer.errors import InputError
from glassformer.estimators.inputs import Labelled, NewRows, read_new_rows
from glassformer.estimators.partitions import by_partition, is_partitioned
from glassformer.present import frames
from glassformer.present.effects import effect_frame
from glassformer.storage.archive import Json

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Reading:
    _description: Json
    """The estimator's kind, its parameters at fit, and the release that fitted it."""

    def explain(self, X: Any) -> pd.DataFrame:
        """Each row's terms, on the link scale. They add up to its score.

        The columns are `intercept`, `offset` if any, one a feature, `a & b` for each pair, and
        `remainder` if any. With more than two classes they have two levels: class, then term.
        """
        if is_partitioned(X):
            return by_partition(self.explain, X)
        rows = self._new_rows(X)
        return frames.explanation(self._fitted, rows.values, rows.offset, rows.table.index)

    def effect(
        self,
        feature: Name,
        other: Name | None = None,
        *,
        reference: Any = None,
        scale: Literal["link", "ratio"] = "link",
        kind: Literal["additive", "marginal"] = "additive",
    ) -> pd.DataFrame:
        """A feature's or a pair's table: the `effect`, its 95% band, and the training `rows`.

        `reference` gives contrasts with that value, with their own bands. `scale="ratio"` gives
        relativities or odds ratios. `kind="marginal"` gives the mean score around each value, less
        the overall mean, which also holds the effects of correlated features; it has no band.
        """
        name = feature if other is None else (feature, other)
        return effect_frame(self._fitted, name, reference, scale, kind)

    def summary(self) -> pd.DataFrame:
        """The terms by `importance`, their mean absolute effect, with a `p_value` for no effect.

        Where a test would not be valid, `p_value` is NaN and `note` says why.
        """
        return frames.summary(self._fitted)

    def evaluate(
        self, X: Any, y: Any, sample_weight: Any = None, by: Name | None = None
    ) -> pd.DataFrame:
        """The deviance and the usual measures: one row, or one for each value of column `by`."""
        table, sample = self._labelled_rows(X, y, sample_weight)
        groups = None if by is None else role_groups(table, by)
        return frames.evaluation(self._fitted, sample, groups, by)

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

    def _new_rows(self, X: Any) -> NewRows:
        return read_new_rows(X, self._fitted.schema, type(self).__name__)

    def _labelled_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Table, Sample]:
        """The rows that count, read with the fitted schema."""
        model, owner = self._fitted, type(self).__name__
        table = model.schema.align(as_table(X), owner)
        roles = replace(model.schema.roles, groups=None, time=None)
        rows = Labelled.of(table, self._read_known_target(y, table.n_rows), sample_weight, roles)
        model.family.check_target(rows.target)
        values = model.schema.apply(rows.table, owner)
        return rows.table, rows.sample(model.schema.features, values, roles)

    @property
    @abstractmethod
    def _fitted(self) -> AdditiveModel: ...

    @abstractmethod
    def _read_known_target(self, y: Any, n_rows: int) -> np.ndarray:
        """A target in the fitted model's terms."""


def _as_one_row(row: Any) -> Any:
    if isinstance(row, pd.Series | dict):
        return [dict(row)]
    return [row] if isinstance(row, list | tuple | np.ndarray) and np.ndim(row) == 1 else row
