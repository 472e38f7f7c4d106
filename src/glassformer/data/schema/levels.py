"""A feature's levels: the order that they take, and which of them stand alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, quote, warn
from glassformer.data.frames.columns import cell_text
from glassformer.data.frames.limits import MAX_OWN_LEVELS
from glassformer.data.frames.names import Name
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.wishes import Wishes
from glassformer.data.spelling.bands import band_order
from glassformer.data.spelling.levels import UNSEEN, Level, LevelIndex
from glassformer.data.spelling.missing import is_missing_level
from glassformer.data.spelling.numbers import plain_number

_MOST_CAPPED = 256
_MANY_LEVELS = 64  # up to here a cap pools nothing
_FEWEST_ROWS = 3  # past it, a level needs this many rows to stand alone


def arrange_levels(
    name: Name,
    levels: list[Level],
    codes: np.ndarray,
    categories: Sequence[str] | None,
    wishes: Wishes,
) -> tuple[Feature, np.ndarray]:
    """The feature and its values, from sorted levels and the rows' codes (-1 is missing).

    ``categories`` is the order that the column's dtype declares.
    """
    arranged, ordered = _in_order(name, levels, categories, wishes)
    position = {level: at for at, level in enumerate(arranged)}
    codes = np.array([*(position[level] for level in levels), -1])[codes]
    n_missing, *counts = np.bincount(codes + 1, minlength=len(arranged) + 1).tolist()
    kept = _standing_alone(np.array(counts), wishes.capped)
    alone = tuple(level for level, keep in zip(arranged, kept, strict=True) if keep)
    pooled = tuple(level for level, keep in zip(arranged, kept, strict=True) if not keep)
    feature = Feature(
        name,
        "levels",
        (*alone, pool_label(arranged)) if pooled else alone,
        has_missing=bool(n_missing),
        pooled=pooled,
        ordered=ordered and not pooled,  # the pool has no place in an order
        unheld=tuple(level for level, count in zip(arranged, counts, strict=True) if not count),
    )
    if pooled:
        _report_pool(feature, np.array(counts)[~kept].sum() / len(codes), wishes)
    return feature, np.append(np.where(kept, np.cumsum(kept) - 1, len(alone)), np.nan)[codes]


def _in_order(
    name: Name, levels: list[Level], categories: Sequence[str] | None, wishes: Wishes
) -> tuple[list[Level], bool]:
    """The levels, and whether their order means something."""
    if wishes.order:
        return _as_listed(name, levels, wishes.order), True
    if categories is not None:
        index = LevelIndex(levels, range(len(levels)))
        # Those that match exactly claim their place first: an unused "a" is not the level "A".
        own = {cell_text(level) for level in levels}
        places = sorted(enumerate(categories), key=lambda each: each[1] in own)
        place = {index.code(word.strip()): at for at, word in places}
        return [levels[j] for j in sorted(range(len(levels)), key=lambda j: place.get(j, 0))], True
    words = [level for level in levels if isinstance(level, str)]
    bands: list[Level] = [*band_order(words)]
    if wishes.order is not None and len(bands) < len(words):
        raise InputError(
            f"The levels of {quote(name)} show no order of their own: {listing(levels)}. "
            f"List them from the lowest up, as in ordered={{{quote(name)}: [...]}}."
        )
    others = [level for level in levels if level not in bands]
    return bands + others, wishes.order is not None or not others


def _as_listed(name: Name, levels: list[Level], order: tuple[Any, ...]) -> list[Level]:
    """A listed level that no row holds is kept: its neighbours say what it is worth."""
    words = [cell_text(level).strip() for level in order]
    index = LevelIndex(levels, range(len(levels)))
    has_numbers = not isinstance(levels[0], str)
    arranged = []
    for word in words:
        if (code := index.code(word)) != UNSEEN:
            arranged.append(levels[code])
        elif not is_missing_level(word):
            number = plain_number(word) if has_numbers else None
            arranged.append(word if number is None else number)
    if len(listed := set(arranged)) < len(arranged):
        raise InputError(f"The order of {quote(name)} names a level twice: {listing(words, 12)}.")
    if absent := [level for level in levels if level not in listed]:
        raise InputError(
            f"Column {quote(name)} holds {listing(absent)}, but its order is only "
            f"{listing(words, 12)}. List every level, or make the others missing."
        )
    return arranged


def _standing_alone(counts: np.ndarray, capped: bool) -> np.ndarray:
    """Which levels are not pooled. Equal counts go by the levels' order, never the rows'."""
    if len(counts) <= (_MANY_LEVELS if capped else MAX_OWN_LEVELS):
        return np.ones(len(counts), dtype=bool)
    kept = counts >= (_FEWEST_ROWS if capped else 0)
    most = _MOST_CAPPED if capped else MAX_OWN_LEVELS
    kept[np.argsort(-counts, kind="stable")[most - 1 :]] = False
    return kept if (~kept).sum() > 1 else np.ones_like(kept)


def pool_label(levels: Sequence[Level]) -> str:
    taken, label = set(levels), "(other)"
    while label in taken:
        label = f"({label})"
    return label


def _report_pool(feature: Feature, share: float, wishes: Wishes) -> None:
    total = len(feature.levels) - 1 + len(feature.pooled)
    where = " for a feature in a pair" if wishes.capped else ""
    warn(
        f"Column {quote(feature.name)} has {counted(total, 'level')}, too many{where}. "
        f"The rarest {len(feature.pooled):,}, with {share:.1%} of the rows, are pooled as "
        f"{quote(feature.levels[-1])}."
    )
