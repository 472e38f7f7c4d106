"""The base of a fitted estimator's mixins: its model, and reading new rows for it."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from glassformer.data.frames.dask_frames import dask_source, is_partitioned
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.data.frames.sources import Source
from glassformer.data.grid.counted_tables import check_without_counts
from glassformer.data.grid.counts import read_counts
from glassformer.data.grid.rows import Labelled, NewRows, compare_indexes
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.numbered import Numbered
from glassformer.data.schema.targets import read_weights
from glassformer.families.base import ScoredRows
from glassformer.families.survival.family import Survival
from glassformer.fitting.partitioned import gathered, why_whole
from glassformer.fitting.problem import read_for_family
from glassformer.model.history import Step
from glassformer.model.model import AdditiveModel, Description


class Fitted:
    _model: AdditiveModel
    _description: Description
    _file_checksum: str | None = None
    """That of the file which this very model was opened from."""

    @property
    def _fitted(self) -> AdditiveModel:
        if not hasattr(self, "_model"):  # the check takes as long as scoring a row
            check_is_fitted(self)
        return self._model

    def _with(self, model: AdditiveModel, *steps: Step) -> Self:
        """A new estimator with the same parameters, and another model, which these steps made."""
        model = replace(model, history=(*self._fitted.history, *steps))
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), _model=model, _file_checksum=None)
        return changed

    def _new_rows(self, X: Any) -> NewRows:
        return NewRows.of(X, self._fitted.schema, type(self).__name__)

    def _labelled_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Frame, Sample]:
        """The rows that count, read with the fitted schema."""
        compare_indexes(X, y, sample_weight)
        rows = self._with_target(self._aligned(X), y, sample_weight)
        return rows.frame, self._as_sample(rows)

    def _in_pieces(
        self, X: Any, y: Any, sample_weight: Any, **ties: Any
    ) -> tuple[Source | None, Any]:
        """A large Dask frame and its first rows, or else no source and the three in memory."""
        if not is_partitioned(X):
            return None, (X, y, sample_weight)
        ties["event"] = isinstance(self._fitted.family, Survival) or None
        head, is_whole = gathered(source := dask_source(X, y, sample_weight), why_whole(ties))
        return None if is_whole else source, head

    def _scored_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Frame, ScoredRows]:
        frame, sample = self._labelled_rows(X, y, sample_weight)
        return frame, self._fitted.scored(sample)

    def _unlabelled_rows(self, X: Any, sample_weight: Any) -> Sample:
        """The rows that count, with zeros for a target."""
        return self._as_sample(self._without_target(self._aligned(X), sample_weight))

    def _counted(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
        """For scikit-learn's measures: the rows with any count, and weights that hold it."""
        schema = self._fitted.schema
        if schema.roles.counts is None:
            return X, y, sample_weight
        frame = self._aligned(X)
        self._with_target(frame, y, sample_weight)  # for its checks
        if (name := schema.roles_in(frame).counts) is None:
            return X, y, sample_weight
        weight = read_counts(frame, name) * read_weights(sample_weight, frame.n_rows)
        return Numbered.of(frame).take(weight > 0), np.asarray(y)[weight > 0], weight[weight > 0]

    def _aligned(self, X: Any) -> Frame:
        return self._fitted.schema.align(as_frame(X), type(self).__name__)

    def _with_target(self, frame: Frame, y: Any, sample_weight: Any) -> Labelled:
        family, schema = self._fitted.family, self._fitted.schema
        rows = read_for_family(family, frame, y, sample_weight, schema.roles_in(frame))[0]
        check_without_counts(rows.frame, rows.y, schema)
        return rows

    def _without_target(self, frame: Frame, sample_weight: Any) -> Labelled:
        """With zeros for a target."""
        schema = self._fitted.schema
        check_without_counts(frame, None, schema)
        return Labelled.of(frame, np.zeros(frame.n_rows), sample_weight, schema.roles_in(frame))

    def _as_sample(self, rows: Labelled) -> Sample:
        schema = self._fitted.schema
        values = schema.apply(rows.frame, type(self).__name__)
        return rows.sample(schema.features, values, schema.roles.at_predict)
