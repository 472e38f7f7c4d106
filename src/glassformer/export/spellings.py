"""The words that an export knows, since it cannot match text as loosely as `predict` does."""

import unicodedata
import warnings
from collections.abc import Iterator

import numpy as np

from glassformer.common.errors import InputWarning
from glassformer.data.frames.columns import Notation, cell_text, from_numpy
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.data.spelling.levels import Level, loose_level
from glassformer.data.spelling.missing import DASHES, MARKERS, QUANTITY_MARKERS, is_missing_level
from glassformer.data.spelling.quantities import missing_numbers

LARGEST_EXACT_INTEGER = 2**53


def own_levels(feature: Feature) -> tuple[Level, ...]:
    """Every level seen at fit, pooled or not."""
    return feature.levels[:-1] + feature.pooled if feature.pooled else feature.levels


def level_words(schema: Schema, feature: Feature, axis: Axis) -> dict[str, int]:
    """The entry of each spelling of a level. These come before `missing_words`."""
    spellings = (word for level in own_levels(feature) for word in _spellings(level))
    not_markers = sorted(word.title() for word in MARKERS if not is_missing_level(word.title()))
    words = list(dict.fromkeys([*spellings, *not_markers]))
    entries = _entries(schema, feature, axis, words)
    return {w: e for w, e in entries.items() if e != axis.unseen or w in not_markers}


def level_numbers(schema: Schema, feature: Feature, axis: Axis) -> dict[float, int]:
    """The entry of each number, if the levels are numbers."""
    levels = own_levels(feature)
    if any(isinstance(level, str) for level in levels):
        return {}
    numbers = [*map(float, levels), *missing_codes(schema)]
    words = {cell_text(number): number for number in numbers if abs(number) < LARGEST_EXACT_INTEGER}
    return {words[w]: entry for w, entry in _entries(schema, feature, axis, list(words)).items()}


def missing_words(schema: Schema, feature: Feature | None = None) -> list[str]:
    """What means missing, in lower case: among a feature's levels, or else among quantities."""
    usual = QUANTITY_MARKERS
    if feature is not None and feature.kind == "levels":
        usual = MARKERS | DASHES if feature.has_missing else MARKERS
    return sorted(usual | {word.strip().lower() for word in schema.na})


def missing_codes(schema: Schema) -> list[float]:
    """The numbers that were declared to mean missing."""
    return missing_numbers(Notation(na=schema.na))


def level_codes(schema: Schema, feature: Feature, cells: np.ndarray) -> np.ndarray:
    """Ask the reader that `predict` uses, so that the two cannot differ."""
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return np.asarray(feature.read(from_numpy(cells), Notation(na=schema.na)))


def _spellings(level: Level) -> Iterator[str]:
    """Its own text, and what it becomes in a column of numbers or booleans."""
    word = cell_text(level)
    yield from (word, unicodedata.normalize("NFD", word))
    meaning = loose_level(word)
    if isinstance(meaning, int):
        yield from (str(meaning), f"{meaning}.0")
    if meaning in (0, 1):
        truth = str(bool(meaning))
        yield from (truth.lower(), truth, truth.upper())


def _entries(schema: Schema, feature: Feature, axis: Axis, words: list[str]) -> dict[str, int]:
    if not words:
        return {}
    codes = level_codes(schema, feature, np.array(words, dtype=object))
    return dict(zip(words, axis.locate(codes)[0].tolist(), strict=True))
