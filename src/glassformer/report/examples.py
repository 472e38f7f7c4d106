"""A few rows, each explained from the intercept to its score."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.waterfall import Waterfall
from glassformer.common.messages import number
from glassformer.model.model import AdditiveModel
from glassformer.report.given_rows import GivenRows

_MOST_TERMS, _MOST_CLASSES = 7, 6
_LOW, _HIGH = 0.05, 0.95


@dataclass(frozen=True)
class Example:
    title: str
    row: str
    actual: str | None
    interval: str | None
    waterfall: Waterfall
    places: list[float]
    """Where the running totals of the first score lie across the page, from 0 to 100."""


def example_rows(model: AdditiveModel, rows: GivenRows, count: int) -> list[Example]:
    examples, intervals = [], rows.intervals(model)
    for row, title in _chosen(model, rows.score, count).items():
        values, offset = rows.values[[row]], rows.offset[[row]]
        waterfall = Waterfall.of(model, values, offset, _MOST_TERMS, _MOST_CLASSES)
        ends = waterfall.ends[:, 0]
        places = 100 * (ends - ends.min()) / (np.ptp(ends) or 1.0)
        name, actual = labels.name_label(rows.labels[row]), _actual(model, rows, row)
        interval = None if intervals is None else _interval(intervals[0], intervals[1][:, row])
        examples.append(Example(title, name, actual, interval, waterfall, places.round(1).tolist()))
    return examples


def _chosen(model: AdditiveModel, score: np.ndarray, count: int) -> dict[int, str]:
    """Rows from a low prediction to a high one, or typical rows of the most predicted classes."""
    count = min(count, len(score))
    if model.family.n_scores == 1:
        ranks = np.linspace(_LOW, _HIGH, count) if count > 1 else np.array([0.5])
        titles = dict(zip(_places(ranks, len(score)), map(_title, ranks), strict=True))
        order = score[:, 0].argsort(kind="stable")
        return {int(order[at]): title for at, title in titles.items()}
    predicted, confidence = score.argmax(axis=1), model.family.predict(score).max(axis=1)
    codes, sizes = np.unique(predicted, return_counts=True)
    # Each class in turn, the commonest first, for as long as it has rows.
    turns = sorted(
        (turn, -size, code)
        for code, size in zip(codes, sizes, strict=True)
        for turn in range(min(size, count))
    )
    chosen = {}
    for code, n_shown in Counter(code for *_, code in turns[:count]).items():
        members = np.flatnonzero(predicted == code)
        members = members[confidence[members].argsort(kind="stable")]
        name = labels.class_words(model.family.score_labels[code])
        for at in (2 * np.arange(n_shown) + 1) * len(members) // (2 * n_shown):
            chosen[int(members[at])] = f"A typical prediction of {name}"
    return chosen


def _places(ranks: np.ndarray, n_rows: int) -> list[int]:
    """A different row for each rank."""
    turn = np.arange(len(ranks))
    spare = np.maximum.accumulate((ranks * (n_rows - 1)).round().astype(int) - turn)
    return (spare.clip(0, n_rows - len(ranks)) + turn).tolist()


def _title(rank: float) -> str:
    if np.isclose(rank, 0.5):
        return "The median prediction"
    return "A low prediction" if rank < 0.5 else "A high prediction"


def _interval(level: float, ends: np.ndarray) -> str:
    return f"{level:.0%} prediction interval of its target: {number(ends[0])} to {number(ends[1])}"


def _actual(model: AdditiveModel, rows: GivenRows, row: int) -> str | None:
    if rows.scored is None:
        return None
    actual = model.family.value_words(rows.scored.target.value[row])
    return actual if rows.exposure is None else f"{actual} per unit of exposure"
