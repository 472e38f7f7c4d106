"""The methods that write a fitted model's report, and its few lines in a notebook."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import pandas as pd

from glassformer.analysis.comparison import ComparedModels
from glassformer.analysis.decision_curve import judged_at
from glassformer.analysis.given import target_of
from glassformer.common.arguments import check_count
from glassformer.common.errors import InputError
from glassformer.common.notes import keeping_notes, kept_notes
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.data.grid.counts import expanded
from glassformer.data.grid.rows import compare_indexes
from glassformer.estimators.entries import compare_entries
from glassformer.estimators.validating import Validating
from glassformer.families.base import ScoredRows
from glassformer.model_file.migrations import MODEL
from glassformer.model_file.model import model_state
from glassformer.report.given_rows import GivenRows

_OWN_NAME = "this model"
_MOST_EXAMPLES = 100


class Reporting(Validating):
    def report(
        self,
        path: str | os.PathLike[str],
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        compare: Mapping[Any, Any] | None = None,
        examples: int = 0,
        time: Any = None,
    ) -> None:
        """Write the whole model as one HTML page that works offline.

        Parameters
        ----------
        path : path
            The page to write.
        X : frame or array, optional
            Rows that the fit never saw.
        y : array, optional
            Their target. It adds scores with intervals, calibration and one-way charts.
        sample_weight : array, optional
            A weight a row.
        compare : dict, optional
            Other models, cards or predictions of these rows, by name, as `compare` takes them.
        examples : int, default 0
            How many rows of X to explain, up to 100. The page then holds their labels, values and
            targets.
        time : number, optional
            For a survival model: the time of its calibration and decision curve, and of further
            scores.

        Examples
        --------
        >>> frequency.report("report.html", X, claims, compare={"flat": np.full(300, 1.2)})
        """
        from glassformer.report.page import write_report

        model, rows, notes = judged_at(self._fitted, time), None, kept_notes()
        _check_together(X, y, sample_weight, compare)
        check_count("examples", examples, 0, _MOST_EXAMPLES)
        if X is None and examples:
            raise InputError("`examples` shows rows of X, so it needs X.")
        if y is None and time is not None:
            raise InputError("`time` (--time) is for the test scores, so it needs X and y.")
        if X is not None:
            with keeping_notes() as own:
                rows = self._with(model)._given_rows(X, y, sample_weight)
                challengers = self._challengers(compare, X, y, sample_weight) if compare else None
            drift = self._drift_for_a_page(X, y, sample_weight)
            rows, notes = replace(rows, challengers=challengers, drift=drift), (*notes, *own)
        state = self._fitted, self._description
        checksum = self._file_checksum or MODEL.checksum(*model_state(*state))
        write_report(path, model, self._description, checksum, rows, examples, notes)

    def _given_rows(self, X: Any, y: Any, sample_weight: Any) -> GivenRows:
        model, frame = self._fitted, _numbered(X)
        if y is None:
            frame = self._aligned(frame)
            new = self._new_rows(expanded(frame, model.schema.roles_in(frame).counts))
            score = model.score(new.values, new.offset)
            return GivenRows(new.frame, new.values, new.offset, new.exposure, score)
        compare_indexes(X, y, sample_weight)
        rows = self._with_target(self._aligned(frame), y, sample_weight)
        values = model.schema.apply(rows.frame, type(self).__name__)
        target = target_of(rows, model.schema.roles)
        scored = ScoredRows(model.family, target, model.score(values, target.offset))
        return GivenRows(rows.frame, values, target.offset, target.exposure, scored.score, scored)

    def _challengers(
        self, others: Mapping[Any, Any], X: Any, y: Any, sample_weight: Any
    ) -> ComparedModels:
        if _OWN_NAME in others:
            raise InputError(f"The report calls its own {_OWN_NAME!r}, so name the other anew.")
        return compare_entries({_OWN_NAME: self, **others}, X, y, sample_weight).compared

    def _repr_html_inner(self) -> str:
        """What scikit-learn's `_repr_html_` calls."""
        if not hasattr(self, "_description"):
            return cast(Any, super())._repr_html_inner()
        from glassformer.report.rendering import notebook_summary

        return notebook_summary(self._fitted, self._description)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_inner()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self)} | html


def _check_together(X: Any, y: Any, sample_weight: Any, compare: Any) -> None:
    if X is None and y is not None:
        raise InputError("A report needs X to go with y.")
    if y is None and sample_weight is not None:
        raise InputError("`sample_weight` weighs the test scores, so it needs X and y.")
    if compare is not None and not isinstance(compare, Mapping):
        raise InputError('`compare` names other models or predictions: {"old": model}.')
    if y is None and compare:
        raise InputError("`compare` judges models on the same rows, so it needs X and y.")


def _numbered(X: Any) -> Frame:
    """So that rows keep their numbers when some are dropped."""
    frame = as_frame(X)
    return replace(frame, index=pd.RangeIndex(frame.n_rows)) if frame.index is None else frame
