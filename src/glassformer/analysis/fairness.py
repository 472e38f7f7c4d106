"""Fairness: outcomes and predictions by group, and the terms behind the gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.experience import by_score, experience, score_level
from glassformer.analysis.frames import term_values
from glassformer.analysis.given import Given
from glassformer.analysis.segments import AnyBins, By, Segmented, Segments
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.families.base import Family, ScoredRows
from glassformer.families.classification import Classes
from glassformer.model.model import AdditiveModel

_RATIO = "actual_over_expected"
_ERROR_RATES = ["error_rate", "false_positive_rate", "false_negative_rate"]


@dataclass(frozen=True)
class Cutoff:
    """A threshold on the score itself, which is what a scorecard's points are."""

    score: float


def fairness_frame(
    given: Given, by: Sequence[By], bins: AnyBins, threshold: Any, toward: Any
) -> pd.DataFrame:
    if not by:
        raise InputError("`by` must name the column, or give the values, that make the groups.")
    model, family = given.model, given.model.family
    _check_threshold(threshold, isinstance(family, Classes))
    way = _way(family, toward)
    segments, given = Segments.of(given, by, bins)
    with given.shelf() as shelf:
        scored, sums = Segmented(family, shelf), _Sums(model, way, threshold)
        for part in given.parts(with_groups=True):
            rows, codes = part.scored(model), segments.codes(part.frame)
            scored.add(codes, rows)
            sums.add(codes, part.values, rows)
        shown = sorted(scored.batches)
        groups = [scored.batches[code] for code in shown]
        totals = [experience(family, groups, k) for k in range(family.n_scores)]
    frames = [_table(x, sums.means(k), way, _aim(family, k, way)) for k, x in enumerate(totals)]
    return by_score(frames).set_axis(segments.index(shown, *score_level(family)))


class _Sums:
    """Each group's weighted sums, for each score: of the decisions, the score and its terms."""

    def __init__(self, model: AdditiveModel, way: int, threshold: Any) -> None:
        self.model, self.way, self.threshold = model, way, threshold
        self._by_score = [pd.DataFrame()] * model.family.n_scores
        self._unit = 0.0

    def add(self, codes: np.ndarray, values: np.ndarray, rows: ScoredRows) -> None:
        self._unit = self._unit or float(rows.target.weight.max())
        weight, (present, group) = (
            rows.target.weight / self._unit,
            np.unique(codes, return_inverse=True),
        )
        terms = term_values(self.model, values, rows.target.offset)
        del terms["intercept"]
        for k, before in enumerate(self._by_score):
            amounts = {"weight": 1.0, **_decisions(rows, k, self.way, self.threshold)}
            amounts["score_gap"] = rows.score[:, k]
            amounts |= {f"gap: {name}": x[:, min(k, x.shape[1] - 1)] for name, x in terms.items()}
            sums = pd.DataFrame(
                {n: np.bincount(group, weight * x) for n, x in amounts.items()}, present
            )
            self._by_score[k] = sums if before.empty else before.add(sums, fill_value=0)

    def means(self, column: int) -> pd.DataFrame:
        """A row a group, in the order of their codes."""
        sums = self._by_score[column].sort_index().reset_index(drop=True)
        return sums.div(sums["weight"], axis=0)


def _table(totals: pd.DataFrame, means: pd.DataFrame, way: int, aim: Any) -> pd.DataFrame:
    rates, note = _rates(means)
    best = np.lexsort([way * means["score_gap"], rates["selection_rate"].fillna(0)])[-1]
    gaps = means.loc[:, "score_gap":]
    names = {"ratio": _RATIO, "lower": f"{_RATIO}_lower", "upper": f"{_RATIO}_upper"}
    parts = totals.iloc[:, :2].assign(toward=aim), rates, totals.iloc[:, 2:].rename(columns=names)
    return pd.concat([*parts, gaps - gaps.iloc[best], note], axis=1)


def _way(family: Family, toward: Any) -> int:
    if family.n_scores > 1:
        if toward is not None:
            raise InputError(
                "With more than two classes each has its own rows, so leave out `toward`."
            )
        return 1
    if toward is None and isinstance(family, Classes):
        raise InputError(
            "Say which class it is good to be selected for, with `toward` (--toward): "
            f"{quote(family.labels[0])} or {quote(family.labels[-1])}."
        )
    return int(family.aims(toward, np.zeros((1, 1)))[1][0])


def _aim(family: Family, column: int, way: int) -> Any:
    """The class that a score's rows are selected for, or the way in words."""
    if isinstance(family, Classes):
        return family.labels[_class_code(family, column, way)]
    return "higher" if way > 0 else "lower"


def _class_code(family: Classes, column: int, way: int) -> int:
    """With one score, the class at the end that `way` points to."""
    return column if family.n_scores > 1 else (len(family.labels) - 1) * (way > 0)


def _decisions(rows: ScoredRows, column: int, way: int, threshold: Any) -> dict[str, Any]:
    selected, deserved = _selection(rows, column, way, threshold)
    if selected is None or deserved is None:
        return {} if selected is None else {"selected": selected}
    undeserved = 1.0 - deserved
    misses = {"false_positive": selected * undeserved, "false_negative": ~selected * deserved}
    return {"selected": selected, "positive": deserved, "negative": undeserved, **misses}


def _selection(
    rows: ScoredRows, column: int, way: int, threshold: Any
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Which rows the model selects, and which it should have; None where that has no meaning."""
    family, y, prediction = rows.family, rows.target.value, rows.prediction
    if isinstance(threshold, Cutoff):  # y is a class's code, or a share of trials
        return way * rows.score[:, 0] >= way * threshold.score, y if way > 0 else 1 - y
    if isinstance(family, Classes):
        code = _class_code(family, column, way)
        if threshold is None:
            return prediction.argmax(axis=1) == code, y == code
        return prediction[:, code] >= threshold, y == code
    if threshold is None:
        return None, None
    exposure = 1.0 if rows.target.exposure is None else rows.target.exposure
    selected = way * prediction[:, 0] * exposure >= way * threshold
    # Twelve digits, since a total is kept as a rate.
    reached = way * (y * exposure - threshold) >= -1e-12 * abs(threshold) if y.ndim == 1 else None
    return selected, reached


def check_finite(name: str, given: Any) -> None:
    if isinstance(given, bool) or not isinstance(given, Real) or not isfinite(given):
        raise InputError(f"`{name}` must be a number, not {given!r}.")


def _check_threshold(threshold: Any, is_probability: bool) -> None:
    if threshold is None or isinstance(threshold, Cutoff):
        return
    check_finite("threshold", threshold)
    if is_probability and not 0 <= float(threshold) <= 1:
        raise InputError(f"`threshold` is a probability, from 0 to 1, and not {threshold!r}.")


def _rates(means: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """The rates, and why any is missing."""
    rates = pd.DataFrame(np.nan, means.index, ["selection_rate", "selection_ratio", *_ERROR_RATES])
    note = pd.Series("Give a `threshold` for selection and error rates.", rates.index, name="note")
    if "selected" not in means:
        return rates, note
    rates["selection_rate"] = rate = means["selected"]
    rates["selection_ratio"] = rate / (rate.max() or np.nan)
    if "positive" not in means:
        note[:] = "Censored times give no error rates."
        return rates, note
    rates["error_rate"] = means["false_positive"] + means["false_negative"]
    rates["false_positive_rate"] = means["false_positive"] / means["negative"]
    rates["false_negative_rate"] = means["false_negative"] / means["positive"]
    note[:] = "" if rate.any() else "No row of any group is selected."
    note[rates[_ERROR_RATES].isna().any(axis=1)] = "Its outcomes all lie on one side."
    return rates, note
