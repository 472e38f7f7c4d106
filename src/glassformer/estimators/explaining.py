"""The methods that read a fitted model. They delegate, and know nothing of how it was fitted."""

from typing import Any, Literal

import pandas as pd

from glassformer.analysis import frames
from glassformer.analysis.effects import effect_frame
from glassformer.analysis.reasons import cells_of, reasons_frame
from glassformer.data.frames.names import Name
from glassformer.estimators.fitted import Fitted
from glassformer.estimators.partitions import by_partition, is_partitioned


class Explaining(Fitted):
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
        return frames.evaluation(*self._scored_rows(X, y, sample_weight), by)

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
