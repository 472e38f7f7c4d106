"""The methods that make a new model from a fitted one."""

from typing import Any, Self

import pandas as pd

from glassformer.analysis.edited_values import read_edited_values
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.names import Name
from glassformer.estimators.fitted import Fitted
from glassformer.fitting.constraints import read_direction
from glassformer.fitting.pipeline import to_tables
from glassformer.model.edits import edit_term, keep_total, monotonize_main
from glassformer.model.model import AdditiveModel


class Changing(Fitted):
    def to_additive(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """A new model with no remainder: the tables, refitted on X to stand in for the whole.

        Pass the training rows, or as many like them. Monotone and edited terms stay as they are.
        With y, the predicted total becomes the actual one, and `accuracy_lost_` says what the
        remainder was worth on these rows. Without, the predicted total stays the same.
        """
        if y is None:
            sample = self._unlabelled_rows(X, sample_weight)
        else:
            sample = self._labelled_rows(X, y, sample_weight)[1]
        return self._with(to_tables(self._fitted, sample, has_targets=y is not None))

    def edit(self, feature: Any, values: pd.DataFrame | pd.Series, *, X: Any = None) -> Self:
        """A new model in which a feature's table, or a pair's, has other values.

        `values` is a changed copy of `effect(feature)`, or of its `effect` column. The table is
        centred again, so the mean score stays the same; with `X`, the predicted total on X does.
        """
        model = self._fitted
        position, swapped = model.find_term(feature)
        table = read_edited_values(model, position, swapped, values)
        return self._with_total(edit_term(model, position, table), X)

    def monotonize(self, feature: Name, direction: int, *, X: Any = None) -> Self:
        """A new model with the nearest table that never falls (+1) or never rises (-1).

        The mean score stays the same; with `X`, the predicted total on X does.
        """
        model = self._fitted
        position = model.schema.position(feature)
        direction = read_direction(model.schema.features[position], model.family, direction)
        _require_only_reader(model, position)
        return self._with_total(monotonize_main(model, position, direction), X)

    @property
    def accuracy_lost_(self) -> float | None:
        """How much dropping the remainder raised the deviance: 0.02 is 2%. None if not measured."""
        distillation = self._fitted.distillation
        return None if distillation is None else distillation.accuracy_lost

    def _with_total(self, edited: AdditiveModel, X: Any) -> Self:
        if X is not None:
            edited = keep_total(edited, self._fitted, self._unlabelled_rows(X, None))
        return self._with(edited)


def _require_only_reader(model: AdditiveModel, feature: int) -> None:
    """Otherwise a monotone table would not make the score monotone."""
    name = quote(model.schema.features[feature].name)
    pairs = [term.name for term in model.terms if term.is_pair and feature in term.positions]
    remainder, refit = model.remainder, "fit again with `monotone`"
    if pairs:
        raise InputError(
            f"{name} cannot be made monotone while it is in a pair ({listing(pairs)}): {refit}."
        )
    if remainder is not None and feature in remainder.features:
        raise InputError(
            f"{name} cannot be made monotone while the remainder reads it: "
            f"call `to_additive` first, or {refit}."
        )
