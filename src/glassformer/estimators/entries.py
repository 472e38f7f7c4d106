"""Scoring models, cards and plain predictions on the same rows, for a comparison."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.comparison import ComparedModels
from glassformer.analysis.given import target_of
from glassformer.analysis.labels import target_label
from glassformer.analysis.movers import summed_columns
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, quote
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.counted_tables import check_without_counts
from glassformer.data.grid.counts import repeat_rows
from glassformer.data.grid.rows import compare_index, compare_indexes
from glassformer.data.grid.sample import Target
from glassformer.data.schema.numbered import Numbered
from glassformer.data.schema.schema import Roles, Schema
from glassformer.data.schema.targets import code_labels, read_labels
from glassformer.estimators.fitted import Fitted
from glassformer.families.base import Family, ScoredRows
from glassformer.families.classification import Classes, classification_family
from glassformer.families.logged import Logged
from glassformer.families.recovery import score_of
from glassformer.families.regression import Gaussian
from glassformer.fitting.problem import read_for_family

_SUM_TOLERANCE = 0.011  # probabilities may have been rounded


@dataclass(frozen=True, eq=False)
class Judged:
    """A comparison, while its rows are still at hand."""

    compared: ComparedModels
    frame: Frame
    schemas: list[Schema]

    @property
    def schema(self) -> Schema:
        return self.schemas[0] if self.schemas else Schema(())

    def with_segments(self, but: Collection[Name] = ()) -> ComparedModels:
        read = {feature.column for schema in self.schemas for feature in schema.features}
        sums = summed_columns(self.compared, self.frame, self.schema, read, but)
        return replace(self.compared, segments=sums)


def compare_entries(
    entries: Any, X: Any, y: Any, sample_weight: Any = None, rebalance: bool = False
) -> Judged:
    """The first model or card among the entries gives the family, the exposure and the groups.

    The counts are those of the first that has any.
    """
    if not isinstance(entries, Mapping) or len(entries) < 2:
        raise InputError(
            'Give two or more models, cards or predictions by name: {"new": model, "old": values}.'
        )
    whole = as_frame(X)
    whole = replace(whole, index=pd.RangeIndex(whole.n_rows))
    models = [entry for entry in entries.values() if isinstance(entry, Fitted)]
    if models:
        model, frame = models[0]._fitted, models[0]._aligned(whole)
        family, roles, label = model.family, model.schema.roles, target_label(model)
        named = (each._fitted.schema.roles_in(frame).counts for each in models)
        roles = replace(roles, counts=next((name for name in named if name is not None), None))
        roles = replace(roles, strata=_shared_strata(models))
    else:
        family, frame, roles, label = _family_for(entries, y, whole), whole, Roles(), "the target"
    if isinstance(family, Logged):  # the same loss, which can judge a negative prediction too
        family = family.plain
    compare_indexes(X, y, sample_weight)
    rows = read_for_family(family, frame, y, sample_weight, roles)[0]
    lacking = [
        each._fitted.schema for each in models if each._fitted.schema.roles.counts is not None
    ]
    if lacking and roles.counts is None:
        check_without_counts(rows.frame, rows.y, lacking[0])
    yardstick = _Yardstick(family, target_of(rows, roles), X, whole, np.asarray(rows.frame.index))
    is_uniform = len(models) == len(entries) and all(map(yardstick.suits, models))
    if isinstance(family, Classes) and not is_uniform:  # any probabilities are some softmax
        yardstick = replace(yardstick, family=classification_family(family.classes))
    scored = {name: yardstick.scored(name, entry) for name, entry in entries.items()}
    plain = [name for name, entry in entries.items() if not isinstance(entry, Fitted)]
    compared = ComparedModels(scored, label, plain if rows.y.ndim > 1 else ())
    if ((repeats := np.bincount(yardstick.kept, minlength=whole.n_rows)) != 1).any():
        compared = replace(compared, repeats=repeats)
    schemas = [each._fitted.schema for each in models]
    return Judged(compared.rebalanced() if rebalance else compared, rows.frame, schemas)


def _shared_strata(models: list[Fitted]) -> Name | None:
    """If any model has strata, all are judged within them."""
    names = {each._fitted.schema.roles.strata for each in models} - {None}
    if len(names) > 1:
        raise InputError(
            f"The models have different strata, {listing(sorted(names, key=str))}, so they compare "
            "different rows with each other. Use `evaluate` on each."
        )
    return next(iter(names), None)


@dataclass(frozen=True, eq=False)
class _Yardstick:
    family: Family
    target: Target
    X: Any
    whole: Frame
    kept: np.ndarray
    """The positions of the rows that count, each as often as it does."""

    def suits(self, entry: Fitted) -> bool:
        """Whether its own family gives a deviance that may be set beside this one's."""
        own, family = entry._fitted.family, self.family
        if isinstance(own, Classes) and isinstance(family, Classes):
            return type(own) is type(family) and own.labels == family.labels
        return type(own) is type(family) and self.target.value.ndim > 1

    def scored(self, name: Any, entry: Any) -> ScoredRows:
        whose = f"The predictions of {quote(name)}"
        if isinstance(entry, Fitted):
            counts = np.bincount(self.kept, minlength=self.whole.n_rows)
            rows = entry._new_rows(repeat_rows(Numbered.of(self.whole), counts))
            own = entry._fitted.family
            score = entry._fitted.score(rows.values, rows.offset)
            its, ours = (1.0 if x is None else x for x in (rows.exposure, self.target.exposure))
            is_alike = own == self.family and np.array_equal(its, ours)
            if is_alike or self.suits(entry):
                own.check_target(self.target.value)
                return ScoredRows(own, self.target, score)
            if self.target.value.ndim > 1 or hasattr(entry, "predict_survival"):
                raise InputError(f"{whose} are of another kind: only some are of survival.")
            totals = own.predict(score) * (1 if rows.exposure is None else rows.exposure[:, None])
            labels = own.classes if isinstance(own, Classes) else None
        else:
            totals, labels = self._plain(entry, whose)
        columns = self._checked(totals, labels, whose)
        rates = columns if self.target.exposure is None else _rates(columns, self.target.exposure)
        return ScoredRows(self.family, self.target, score_of(self.family, rates, whose))

    def _plain(self, entry: Any, whose: str) -> tuple[np.ndarray, Any]:
        """(rows, columns) numbers, and the columns' classes if they are named."""
        labels = getattr(entry, "classes_", None)
        if hasattr(entry, "predict"):
            entry = getattr(entry, "predict_proba", entry.predict)(self.X)
        compare_index(self.X, entry, "predictions")
        if isinstance(entry, pd.DataFrame) and not isinstance(entry.columns, pd.RangeIndex):
            labels = [str(name).removeprefix("probability_") for name in entry.columns]
        numbers = _as_columns(entry, whose)
        if len(numbers) != self.whole.n_rows:
            raise InputError(
                f"{whose} are {len(numbers):,} long, but X has {counted(self.whole.n_rows, 'row')}."
            )
        if gaps := int((~np.isfinite(numbers[self.kept])).any(axis=1).sum()):
            raise InputError(f"{whose} are missing or infinite in {counted(gaps, 'row')}.")
        return numbers[self.kept], labels

    def _checked(self, columns: np.ndarray, labels: Any, whose: str) -> np.ndarray:
        """As the family's own predictions would be."""
        if not isinstance(self.family, Classes):
            if columns.shape[1] != 1:
                raise InputError(f"{whose} have {columns.shape[1]} columns, and should have one.")
            return columns
        classes = self.family.classes
        if columns.shape[1] == 1 and len(classes) == 2:
            columns, labels = np.hstack([1 - columns, columns]), None
        labels = np.sort(classes) if labels is None else labels  # as `predict_proba` has them
        is_shares = (columns >= 0).all() and np.abs(columns.sum(axis=1) - 1).max() <= _SUM_TOLERANCE
        if columns.shape[1] != len(classes) or not is_shares:
            raise InputError(
                f"{whose} must be probabilities from 0 to 1: a column for each of "
                f"{listing(sorted(classes.tolist()), 12)} that add up to 1 or, with two, the "
                "second's."
            )
        try:
            return columns[:, code_labels(labels, classes).argsort()]
        except InputError as error:
            raise InputError(
                f"{whose} are of {listing(list(labels))}, not of {listing(classes.tolist())}."
            ) from error


def _rates(totals: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """Rates that differ only by the rounding of this division tie, as those of a tariff should."""
    distinct, rank = np.unique(totals[:, 0] / exposure, return_inverse=True)
    is_new = np.append(True, np.diff(distinct) > 1e-13 * np.abs(distinct[1:]))
    return distinct[is_new][is_new.cumsum() - 1][rank, None]


def _as_columns(entry: Any, whose: str) -> np.ndarray:
    try:
        numbers = np.asarray(entry, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{whose} must be numbers: for classes, their probabilities.") from error
    if numbers.ndim not in (1, 2):
        raise InputError(f"{whose} must have a row for each row of X, not be {quote(entry)}.")
    return numbers[:, None] if numbers.ndim == 1 else numbers


def _family_for(entries: Mapping, y: Any, frame: Frame) -> Family:
    """With no model to say: classes if the entries look like their probabilities, or Gaussian."""
    name, first = next(iter(entries.items()))
    if hasattr(first, "predict"):
        has_classes = hasattr(first, "predict_proba")
    else:
        columns, values = _as_columns(first, f"The predictions of {quote(name)}"), set(np.ravel(y))
        is_share = bool(((columns >= 0) & (columns <= 1)).all())
        has_classes = columns.shape[1] > 1 or (is_share and len(values) == 2)
    return classification_family(read_labels(y, frame.n_rows)[0]) if has_classes else Gaussian()
