"""One column's levels, bins or periods for segmenting rows, the same in every chunk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.common.arguments import check_choice, check_count
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Text, as_text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.entries import read_values
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.data.privacy.round_figures import RoundFigures
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.levels import pool_label
from glassformer.data.spelling.clocks import AS_WRITTEN, wall_clock
from glassformer.data.spelling.levels import (
    UNSEEN,
    Level,
    LevelIndex,
    alike_levels,
    find_levels,
    in_one_case,
)

Bins = int | str | Sequence[Any]

_PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_MOST_BINS, _MOST_ROWS_SORTED = 10_000, 200_000
_USUAL_BINS, _MOST_VALUES_ALONE = 10, 20
_EDGE_TOLERANCE = 0.05  # of a bin's rows may change sides, for the sake of a round edge
_CLOCK_STEPS = (86_400, 3600, 60, 1)


@dataclass(frozen=True, eq=False)
class Segmentation:
    labels: list[Any]
    """In order. None stands for missing."""
    codes: Callable[[Frame], np.ndarray]
    always: Sequence[int] = ()
    """The labels that are shown even if no row has them."""
    in_order: range = range(0)
    """Those that lie along a scale."""
    hidden: range = range(0)
    """Those that are never shown."""

    def discreet(self, frame: Frame) -> "Segmentation":
        """With labels that few of these rows have joined in one, hidden if it has few too."""
        counts = np.bincount(self.codes(frame), minlength=(size := len(self.labels)))
        is_thin = (counts > 0) & (counts < ROWS_FOR_ACTUAL)
        recode = np.where(is_thin, size, np.arange(size))
        return replace(
            self,
            labels=[*self.labels, pool_label(self.labels)],
            codes=lambda rows: recode[self.codes(rows)],
            always=[code for code in self.always if not is_thin[code]],
            hidden=range(size, size + (counts[is_thin].sum() < ROWS_FOR_ACTUAL)),
        )


@dataclass(frozen=True, eq=False)
class Words:
    """The distinct cells of a whole column."""

    name: Name
    cells: pa.Array

    @classmethod
    def of(cls, chunks: Chunks, name: Name) -> "Words":
        found = pa.array([], pa.large_string())
        for chunk in chunks:
            found = pa.concat_arrays([found, cls._in(chunk, name)[0]]).unique()
        return cls(name, found)

    def positions(self, frame: Frame) -> np.ndarray:
        words, rows = self._in(frame, self.name)
        return pc.index_in(words, self.cells).to_numpy()[rows]

    @staticmethod
    def _in(frame: Frame, name: Name) -> tuple[pa.Array, np.ndarray]:
        words, rows = as_text(frame.column(name)).distinct
        return words.cast(pa.large_string()), rows


def by_level(chunks: Chunks, name: Name, feature: Feature | None) -> Segmentation:
    """Sorted, unless the feature or the column has an order of its own."""
    words, first = Words.of(chunks, name), chunks.first
    levels, codes = find_levels(Text(words.cells), first.notation)
    if not getattr(first.column(name), "declared", False):
        levels, codes = _as_at_fit(levels, codes, () if feature is None else feature.levels)
    order: Sequence[Any] = getattr(first.column(name), "order", None) or ()
    if feature is not None and feature.ordered:
        order = feature.levels
    position = {str(level): k for k, level in enumerate(order)}
    ranked = sorted(range(len(levels)), key=lambda k: position.get(str(levels[k]), len(position)))
    recode = np.append(np.argsort(ranked), len(levels)).astype(np.intp)[codes]
    return Segmentation(
        [*(levels[k] for k in ranked), None], lambda frame: recode[words.positions(frame)]
    )


def _as_at_fit(
    levels: list[Level], codes: np.ndarray, fitted: Sequence[Level]
) -> tuple[list[Level], np.ndarray]:
    """Spellings that differ only in case are one level, unless the model tells them apart."""
    if not (alike := alike_levels(levels)) or alike_levels(fitted):
        return levels, codes
    joined, codes = in_one_case(levels, codes)
    index = LevelIndex(fitted, range(len(fitted)))
    spelled = {word: fitted[code] for word in alike if (code := index.code(word)) != UNSEEN}
    return [spelled.get(str(level), level) for level in joined], codes


def by_calendar(feature: Feature) -> Segmentation:
    """For a part of a date, such as its weekday."""

    def codes(frame: Frame) -> np.ndarray:
        return np.nan_to_num(_read(feature, frame), nan=len(feature.levels)).astype(int)

    return Segmentation([*feature.levels, None], codes)


def by_bin(chunks: Chunks, feature: Feature, bins: Bins | None) -> Segmentation:
    """For numbers, dates and durations. Special codes and missing stand apart from the bins."""
    if isinstance(bins, str):
        return _by_period(chunks, feature, bins)
    if bins is not None and not isinstance(bins, Integral):
        return _between(feature, _given_edges(feature, bins))
    if bins is not None:
        check_count("bins", bins, 1, _MOST_BINS)
    few, sample = _survey(chunks, feature, most := int(bins or _MOST_VALUES_ALONE))
    if len(few) <= most:
        labels = [-np.inf, *_shown(feature, few), np.inf]
        return _with_codes(feature, labels, np.append(-np.inf, few).searchsorted)
    cuts = np.array(_round_cuts(sample, int(bins or _USUAL_BINS), feature.kind != "number"))
    figures = RoundFigures.of(feature.kind, sample)
    # A cut is never finer than a knot may be: a day among birth dates could be somebody's.
    (low, high), cuts = figures.span(), np.unique(figures.between(cuts, cuts)[1])
    return _between(feature, np.array([low, *cuts[cuts <= high], high]))


def _read(feature: Feature, frame: Frame) -> np.ndarray:
    """Without the warnings that speak of the feature's term, and with dates by their own clock."""
    quiet = replace(feature, has_missing=True, fences=None, unheld=())
    column = frame.column(feature.column)
    values = quiet.read(column, frame.notation)
    return wall_clock(values, column, AS_WRITTEN) if feature.kind == "date" else values


def _survey(chunks: Chunks, feature: Feature, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct numbers, as far as one over `most`; and a sorted sample with both the ends."""
    few, sample = np.empty(0), [np.empty(0)]
    rng, rate = np.random.default_rng(0), _MOST_ROWS_SORTED / chunks.n_rows
    ends: list[float] = []
    for values in chunks.results(lambda frame: _read(feature, frame)):
        values = values[np.isfinite(values) & ~np.isin(values, feature.special)]
        few = few if len(few) > most else np.union1d(few, values)[: most + 1]
        sample.append(values[rng.random(len(values)) < rate])
        ends += [values.min(), values.max()] if len(values) else []
    drawn = np.concatenate(sample)
    return few, np.sort(
        np.append(drawn, np.setdiff1d([min(ends), max(ends)] if ends else [], drawn))
    )


def _round_cuts(sample: np.ndarray, n_bins: int, is_time: bool) -> list[float]:
    """Near the quantiles. A common lowest value, such as zero, has a bin to itself."""
    cuts, reach = set(), max(1, round(_EDGE_TOLERANCE * len(sample) / n_bins))
    first_above = int(sample.searchsorted(sample[0], "right"))
    for rank in np.arange(1, n_bins) * len(sample) // n_bins:
        low, high = sample[np.clip([rank - reach, rank + reach - 1], 0, len(sample) - 1)]
        if low == high:
            low, high = sample[max(sample.searchsorted(high), first_above) + np.array([-1, 0])]
        cuts.add(_roundest(float(low), float(high), is_time))
    return sorted(cuts)


def _roundest(low: float, high: float, is_time: bool) -> float:
    """Above `low`, and at most `high`."""
    top = int(np.log10(max(abs(low), abs(high)))) + 1
    tens = (float(f"{size}e{power}") for power in range(top, top - 15, -1) for size in (5, 1))
    for step in _CLOCK_STEPS if is_time else tens:
        if step and low < (cut := float(f"{np.floor(high / step + 1e-9) * step:.15g}")) <= high:
            return cut
    return high


def _given_edges(feature: Feature, bins: Any) -> np.ndarray:
    edges = read_values(feature, list(bins)) if pd.api.types.is_list_like(bins) else np.empty(0)
    if not 2 <= len(edges) <= _MOST_BINS or not (np.diff(edges) > 0).all():
        raise InputError(
            "`bins` must be a number of bands, two or more rising edges, or for dates one of "
            f"{', '.join(_PERIODS)}; not {quote(bins)}."
        )
    return edges


def _between(feature: Feature, edges: np.ndarray) -> Segmentation:
    """A bin holds its lower edge, and the last one its upper edge too."""
    ends, n_bins = _shown(feature, edges), len(edges) - 1
    intervals = [pd.Interval(low, high, "left") for low, high in pairwise(ends)]
    intervals[-1] = pd.Interval(*ends[-2:], "both")

    def bin_of(values: np.ndarray) -> np.ndarray:
        return edges[:-1].searchsorted(values, "right") + (values > edges[-1])

    segmentation = _with_codes(feature, [f"< {ends[0]}", *intervals, f"> {ends[-1]}"], bin_of)
    return replace(segmentation, always=range(1, n_bins + 1))


def _by_period(chunks: Chunks, feature: Feature, period: str) -> Segmentation:
    check_choice("bins", period, _PERIODS)
    if feature.kind != "date":
        raise InputError(f"`bins={period!r}` is for dates, and {quote(feature.name)} holds none.")
    dates = feature.display(_survey(chunks, feature, 0)[1])
    if not len(dates):
        return by_bin(chunks, feature, None)
    first, last = dates[[0, -1]].to_period(_PERIODS[period])
    if last.ordinal - first.ordinal >= _MOST_BINS:
        raise InputError(
            f"{quote(feature.name)} runs from {first} to {last}, which is over the limit of "
            f"{_MOST_BINS:,} periods."
        )

    def bin_of(values: np.ndarray) -> np.ndarray:
        return feature.display(values).to_period(_PERIODS[period]).asi8 - first.ordinal

    periods = list(pd.period_range(first, last))
    return replace(_with_codes(feature, periods, bin_of), always=range(len(periods)))


def _with_codes(
    feature: Feature, labels: list, bin_of: Callable[[np.ndarray], np.ndarray]
) -> Segmentation:
    def codes(frame: Frame) -> np.ndarray:
        values = _read(feature, frame)
        found = bin_of(values)
        for k, code in enumerate(feature.special, start=len(labels)):
            found[values == code] = k
        found[np.isnan(values)] = len(labels) + len(feature.special)
        return found

    return Segmentation(
        [*labels, *_shown(feature, np.array(feature.special)), None],
        codes,
        in_order=range(len(labels)),
    )


def _shown(feature: Feature, inner: np.ndarray) -> list[Any]:
    shown = feature.display(inner).tolist()
    is_whole = feature.kind == "number" and all(x.is_integer() and abs(x) < 1e15 for x in shown)
    return [int(x) for x in shown] if is_whole else shown
