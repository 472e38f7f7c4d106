"""A few rows, each explained from the intercept to its score."""

from dataclasses import dataclass

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.waterfall import Waterfall
from glassformer.common.messages import number
from glassformer.model.model import AdditiveModel
from glassformer.report.given_rows import GivenRows

_MOST_TERMS, _MOST_EXAMPLES, _MOST_CLASSES = 7, 3, 6


@dataclass(frozen=True)
class Example:
    title: str
    row: str
    actual: str | None
    interval: str | None
    waterfall: Waterfall
    places: list[float]
    """Where the running totals of the first score lie across the page, from 0 to 100."""


def example_rows(model: AdditiveModel, rows: GivenRows) -> list[Example]:
    examples, intervals = [], rows.intervals(model)
    for row, title in _chosen(model, rows.score).items():
        values, offset = rows.values[[row]], rows.offset[[row]]
        waterfall = Waterfall.of(model, values, offset, _MOST_TERMS, _MOST_CLASSES)
        ends = waterfall.ends[:, 0]
        places = 100 * (ends - ends.min()) / (np.ptp(ends) or 1.0)
        name, actual = labels.name_label(rows.labels[row]), _actual(model, rows, row)
        interval = None if intervals is None else _interval(intervals[0], intervals[1][:, row])
        examples.append(Example(title, name, actual, interval, waterfall, places.round(1).tolist()))
    return examples


def _chosen(model: AdditiveModel, score: np.ndarray) -> dict[int, str]:
    """Rows near both ends and in the middle, or a typical row of each most predicted class."""
    if model.family.n_scores == 1:
        order = score[:, 0].argsort(kind="stable")
        ranks = {"A low prediction": 0.05, "A high prediction": 0.95, "The median prediction": 0.5}
        titles = {round(rank * (len(order) - 1)): title for title, rank in ranks.items()}
        return {int(order[at]): titles[at] for at in sorted(titles)}
    predicted, confidence = score.argmax(axis=1), model.family.predict(score).max(axis=1)
    codes, counts = np.unique(predicted, return_counts=True)
    chosen = {}
    for code in codes[np.argsort(-counts, kind="stable")][:_MOST_EXAMPLES]:
        members = np.flatnonzero(predicted == code)
        middle = members[confidence[members].argsort(kind="stable")[len(members) // 2]]
        name = labels.class_words(model.family.score_labels[code])
        chosen[int(middle)] = f"A typical prediction of {name}"
    return chosen


def _interval(level: float, ends: np.ndarray) -> str:
    return f"{level:.0%} prediction interval of its target: {number(ends[0])} to {number(ends[1])}"


def _actual(model: AdditiveModel, rows: GivenRows, row: int) -> str | None:
    if rows.scored is None:
        return None
    actual = model.family.value_words(rows.scored.target.value[row])
    return actual if rows.exposure is None else f"{actual} per unit of exposure"
