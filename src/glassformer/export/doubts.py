"""Ambiguous numbers, which an export must read or refuse as `predict` does."""

from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np

from glassformer.data.frames.columns import cell_text
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.data.spelling.decimal_marks import Habit, sizes_in
from glassformer.data.spelling.float32 import twins
from glassformer.data.spelling.levels import loose_level
from glassformer.data.spelling.numbers import PERCENT
from glassformer.data.spelling.per_cent import largest_bare
from glassformer.export.spellings import LARGEST_EXACT_INTEGER, known_words, own_levels

Ranges = list[tuple[float, float]]


def largest_fraction(feature: Feature) -> float | None:
    """In a column of percentages, a larger number with no sign is refused, unless it is a code."""
    if feature.kind != "number" or feature.written_as != PERCENT:
        return None
    sizes = sizes_in(feature.span)
    return largest_bare(sizes[1] if sizes else None)


def special_codes(feature: Feature) -> list[float]:
    return [*feature.special, *twins(feature.special)]


def shared_numbers(schema: Schema, feature: Feature, axis: Axis) -> list[float]:
    """Those that several levels spell, as 250.1 and 250.10 do. Only text tells them apart."""
    entries, found = known_words(schema, feature, axis), defaultdict(set)
    for word in map(cell_text, own_levels(feature)):
        if not isinstance(number := loose_level(word), str) and abs(number) < LARGEST_EXACT_INTEGER:
            found[float(number)].add(entries[word])
    shared = [number for number, own in found.items() if len(own) > 1]
    return [*shared, *twins(shared)]


@cache
def thousandths() -> np.ndarray:
    """Each word from 1.000 to 999.999, as a decimal."""
    return np.arange(1000, 1_000_000) / 1000


@cache
def doubtful_sizes(habit: Habit, is_decimal: bool, scale: float = 1.0) -> tuple[Ranges, Ranges]:
    """The sizes at which a word such as 2.500 is read the other way, and at which it is refused.

    They are those of its reading under the fit's mark, which is a decimal or else thousands.
    `scale` is 0.01 for a word with a per cent sign.
    """
    small = thousandths() * scale
    large = (thousandths() * 1000).round() * scale
    usual, other = (small, large) if is_decimal else (large, small)
    is_other, is_open = replace(habit, codes=()).choose(usual, other)
    return _runs(usual, is_other & ~is_open), _runs(usual, is_open)


def _runs(values: np.ndarray, is_in: np.ndarray) -> Ranges:
    """Each reaches halfway to the next value, so that rounding cannot matter."""
    edges, half = (
        np.flatnonzero(np.diff(is_in, prepend=False, append=False)),
        np.ptp(values[:2]) / 2,
    )
    return [(values[start] - half, values[stop - 1] + half) for start, stop in edges.reshape(-1, 2)]
