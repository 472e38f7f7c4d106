"""The methods that read a fitted model. They delegate, and know nothing of how it was fitted."""

import os
from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
import pandas as pd

from glassformer import __version__
from glassformer.analysis import frames
from glassformer.analysis.effects import effect_frame
from glassformer.analysis.reasons import cells_of, reasons_frame
from glassformer.common.errors import InputError
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.rows import Labelled, NewRows, read_new_rows
from glassformer.data.grid.sample import Sample
from glassformer.estimators.partitions import by_partition, is_partitioned
from glassformer.model.model import AdditiveModel
from glassformer.report.given_rows import GivenRows
from glassformer.storage.archive import Json

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Explaining:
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
        return frames.explanation(self._fitted, rows.values, rows.offset, rows.frame.index)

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
        frame, sample = self._labelled_rows(X, y, sample_weight)
        score = self._fitted.score(sample.values, sample.offset)
        return frames.evaluation(self._fitted, frame, sample, score, by)

    def reasons(self, X: Any, toward: Any = None, top: int = 4) -> pd.DataFrame:
        """The `top` terms that push each row furthest toward a class, or "higher" or "lower".

        The default is the row's predicted class, or "higher". The columns are `reason_1`,
        `value_1`, `effect_1`, `reason_2` and so on, and are missing once no term pushes that way.
        A value is the row's own, a tuple for a pair. An effect is the term's value in `explain`.
        """
        rows = self._new_rows(X)
        cells, index = cells_of(X, rows.frame), rows.frame.index
        reasons = reasons_frame(self._fitted, rows.values, rows.offset, cells, toward, top)
        return reasons if index is None else reasons.set_axis(index)

    def plot(
        self,
        feature: Name | tuple[Name, Name] | None = None,
        other: "Name | Axes | None" = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """A feature's effect with its band, a pair's as a heat map, or the leading features'.

        Name a pair as `plot("a", "b")`, `plot(("a", "b"))` or `plot("a & b")`. `ax` may also
        come second, as in `plot("a", ax)`.
        """
        from matplotlib.axes import Axes

        from glassformer.plots.effects import plot_effects

        if isinstance(other, Axes):
            other, ax = None, other
        if other is None:
            return plot_effects(self._fitted, feature, ax)
        if feature is None or isinstance(feature, tuple | list):
            raise InputError('Name a pair by its two features, as in `plot("a", "b")`.')
        return plot_effects(self._fitted, (feature, other), ax)

    def plot_importance(self, ax: "Axes | None" = None) -> "Figure":
        """The leading terms' mean absolute effects, as bars."""
        from glassformer.plots.bars import plot_importance

        return plot_importance(self._fitted, ax)

    def plot_calibration(
        self, X: Any, y: Any, sample_weight: Any = None, ax: "Axes | None" = None
    ) -> "Figure":
        """The actual mean against the predicted one, in ten groups ranked by prediction."""
        from glassformer.plots.performance import plot_calibration

        model, sample = self._fitted, self._labelled_rows(X, y, sample_weight)[1]
        return plot_calibration(model, sample, model.score(sample.values, sample.offset), ax)

    def plot_lift(
        self, X: Any, y: Any, sample_weight: Any = None, ax: "Axes | None" = None
    ) -> "Figure":
        """The same ten groups' means, as multiples of the overall mean."""
        from glassformer.plots.performance import plot_lift

        model, sample = self._fitted, self._labelled_rows(X, y, sample_weight)[1]
        return plot_lift(model, sample, model.score(sample.values, sample.offset), ax)

    def plot_explanation(self, row: Any, ax: "Axes | None" = None) -> "Figure":
        """How one row's terms add up to its score. `row` is a one-row table, a Series or a dict."""
        from glassformer.plots.bars import plot_explanation

        rows = self._new_rows(_as_one_row(row))
        if rows.frame.n_rows != 1:
            raise InputError(f"plot_explanation takes one row, not {rows.frame.n_rows:,}.")
        return plot_explanation(self._fitted, rows.values, rows.offset, ax)

    def report(
        self, path: str | os.PathLike[str], X: Any = None, y: Any = None, sample_weight: Any = None
    ) -> None:
        """Write the whole model as one HTML page that works offline.

        With X it adds three example rows. With y too it adds test scores, calibration and lift.
        """
        from glassformer.report.page import write_report

        model, rows = self._fitted, self._report_rows(X, y, sample_weight)
        write_report(path, model, self._description, rows, __version__)

    def _report_rows(self, X: Any, y: Any, sample_weight: Any) -> GivenRows | None:
        if X is None and y is not None:
            raise InputError("A report needs X to go with y.")
        if y is None and sample_weight is not None:
            raise InputError("`sample_weight` weighs the test scores, so it needs X and y.")
        if X is None:
            return None
        frame = as_frame(X)
        if frame.index is None:  # so that rows keep their numbers when some are dropped
            frame = replace(frame, index=pd.RangeIndex(frame.n_rows))
        if y is None:
            rows = self._new_rows(frame)
            return GivenRows.of(self._fitted, rows.frame, rows.values, rows.offset)
        frame, sample = self._labelled_rows(frame, y, sample_weight)
        return GivenRows.of(self._fitted, frame, sample.values, sample.offset, sample)

    def _repr_html_inner(self) -> str:
        """What scikit-learn's `_repr_html_` calls."""
        if not hasattr(self, "_description"):
            return cast(Any, super())._repr_html_inner()
        from glassformer.report.rendering import notebook_summary

        return notebook_summary(self._fitted, self._description)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_inner()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self)} | html

    def _new_rows(self, X: Any) -> NewRows:
        return read_new_rows(X, self._fitted.schema, type(self).__name__)

    def _labelled_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Frame, Sample]:
        """The rows that count, read with the fitted schema."""
        rows = self._with_target(self._aligned(X), y, sample_weight)
        return rows.frame, self._as_sample(rows)

    def _unlabelled_rows(self, X: Any, sample_weight: Any) -> Sample:
        """The same, with zeros for a target."""
        frame, roles = self._aligned(X), self._fitted.schema.roles
        return self._as_sample(Labelled.of(frame, np.zeros(frame.n_rows), sample_weight, roles))

    def _aligned(self, X: Any) -> Frame:
        return self._fitted.schema.align(as_frame(X), type(self).__name__)

    def _with_target(self, frame: Frame, y: Any, sample_weight: Any) -> Labelled:
        model, target = self._fitted, self._read_known_target(y, frame.n_rows)
        rows = Labelled.of(frame, target, sample_weight, model.schema.roles)
        model.family.check_target(rows.target)
        return rows

    def _as_sample(self, rows: Labelled) -> Sample:
        schema = self._fitted.schema
        values = schema.apply(rows.frame, type(self).__name__)
        return rows.sample(schema.features, values, schema.roles.at_predict)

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
