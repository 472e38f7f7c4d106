"""`rebalance` on a model, and reading its rows for a card too."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from glassformer.data.grid.rows import Labelled
from glassformer.data.grid.sample import Sample
from glassformer.estimators.fit_weights import require_weights
from glassformer.estimators.fitted import Fitted
from glassformer.fitting.rebalancing import check_mean, check_rebalancing, shift_to_balance
from glassformer.model.history import step


class Rebalancing(Fitted):
    def rebalance(
        self, X: Any, y: Any = None, to: float | None = None, sample_weight: Any = None
    ) -> Self:
        """A new model with another intercept, whose mean prediction on X is the actual one or `to`.

        Survival, ordinal and quantile models have no such mean, and refuse.

        Parameters
        ----------
        X : table
        y : array, optional
        to : float, optional
            In place of y: the mean of `predict(X)`. For two classes it is the mean probability of
            the second, and for the binomial family the share of successes in all trials.
        sample_weight : array, optional
            Needed if the fit had weights.

        Returns
        -------
        estimator
            Without the validation scores and the bands for predictions, which were the old one's.

        Examples
        --------
        >>> round(float(frequency.rebalance(X, to=0.5).predict(X).mean()), 6)
        0.5
        """
        model = self._fitted
        check_rebalancing(model.family, y is not None, to)
        if to is not None:
            check_mean(to, model.family.valid_range, "a mean prediction")
        sample, shift = self._shift(X, y, to, sample_weight)
        moved = model.shifted(shift).unvalidated()
        old, new = (x.tables.intercept[0] if len(shift) == 1 else None for x in (model, moved))
        return self._with(moved, step("rebalance", sample, old=old, new=new, to=to))

    def _shift(
        self, X: Any, y: Any, to: float | None, sample_weight: Any
    ) -> tuple[Sample, np.ndarray]:
        """The rows, and what to add to their scores."""
        model = self._fitted
        require_weights(model, sample_weight)
        if to is None:
            sample = self._labelled_rows(X, y, sample_weight)[1]
            return sample, shift_to_balance(model, sample, None)
        frame = self._aligned(X)
        sample = self._as_sample(rows := self._without_target(frame, sample_weight))
        exposure = sample.target.exposure
        if exposure is not None and model.family.trials(exposure) is None:
            # A row with no exposure is predicted nothing, and counts in the mean.
            roles = replace(model.schema.roles_in(frame), exposure=None)
            every = Labelled.of(frame, np.zeros(frame.n_rows), sample_weight, roles)
            to = to * every.weight.sum() / (rows.weight @ exposure)
        return sample, shift_to_balance(model, sample, to)
