"""Ordering a feature's levels, and pooling the rare ones."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, quote, warn
from glassformer.common.notes import keep_note
from glassformer.data.frames.columns import Text, cell_text
from glassformer.data.frames.limits import MAX_OWN_LEVELS
from glassformer.data.frames.names import Name
from glassformer.data.privacy.fewest_rows import SEVERAL_ROWS
from glassformer.data.schema.column_spec import ColumnSpec
from glassformer.data.schema.feature import Feature
from glassformer.data.spelling.bin_labels import bin_order
from glassformer.data.spelling.levels import UNSEEN, Level, LevelIndex, alike_levels, in_one_case
from glassformer.data.spelling.missing import is_missing_level
from glassformer.data.spelling.numbers import plain_number

_MOST_CAPPED = 256
_MANY_LEVELS = 64  # up to here a cap pools nothing
_NUMBER = re.compile(r"\d[\d.,]*")


def arrange_levels(
    name: Name, levels: list[Level], codes: np.ndarray, text: Text, spec: ColumnSpec
) -> tuple[Feature, np.ndarray]:
    """The feature and its values, from sorted levels and the rows' codes (-1 is missing)."""
    is_declared = spec.categorical or spec.order is not None or text.declared
    if not _declares_case(text, spec):
        levels, codes = _in_one_case(name, levels, codes)
    # A fixed column's first level is its reference, which a categorical can choose, as in R.
    categories = text.arranged if spec.fixed and text.arranged else text.order
    arranged, ordered = _in_order(name, levels, categories, spec)
    position = {level: at for at, level in enumerate(arranged)}
    codes = np.array([*(position[level] for level in levels), -1])[codes]
    counts = np.bincount(codes + 1, spec.trials, len(arranged) + 1).round().astype(int)
    n_rows, counts = int(counts.sum()), counts[1:]
    if spec.keeps_every_level:
        return _each_alone(name, arranged, codes, counts, is_declared or spec.fixed)
    feature = Feature(
        name,
        "levels",
        tuple(arranged),
        has_missing=bool((codes < 0).any()),
        ordered=ordered,
        unheld=_among(arranged, counts == 0),
    )
    is_alone = _standing_alone(counts, spec.capped)
    is_rare = np.zeros(len(counts), bool) if is_declared else _too_rare_to_name(feature, counts)
    if is_rare.any():
        feature, recode = _without_names(feature, counts, is_alone & ~is_rare)
    else:
        feature, recode = _with_pool(feature, is_alone)
    if not is_alone.all() and not is_rare[~is_alone].all():
        _report_pool(feature, counts[~is_alone | is_rare], n_rows, spec)
    if is_rare.any():
        rare_share = feature.rare_share * counts.sum() / n_rows
        feature = replace(feature, rare_share=float(rare_share))
        _note_rare(feature, counts[is_rare])
    return feature, np.append(recode, np.nan)[codes]


def _each_alone(
    name: Name, levels: list[Level], codes: np.ndarray, counts: np.ndarray, is_declared: bool
) -> tuple[Feature, np.ndarray]:
    """Every level that a row holds, with no pool and no order to borrow strength along.

    Unless they are declared, the model forgets the rare ones once it is fitted.
    """
    is_held = counts > 0
    feature = Feature(name, "levels", _among(levels, is_held), has_missing=bool((codes < 0).any()))
    if not is_declared:
        rare_share = counts[counts < SEVERAL_ROWS].sum() / counts.sum()
        feature = replace(feature, rare_share=float(rare_share))
    return feature, np.append(is_held.cumsum() - 1, np.nan)[codes]


def _declares_case(text: Text, spec: ColumnSpec) -> bool:
    """Whether the user said that a and A are two levels, or that each spelling is one."""
    if spec.order:
        return bool(alike_levels(spec.order))
    return spec.categorical or spec.random or text.declared


def _in_one_case(
    name: Name, levels: list[Level], codes: np.ndarray
) -> tuple[list[Level], np.ndarray]:
    if alike := alike_levels(levels):
        warn(
            f"Column {quote(name)} has spellings that differ only in letter case, and they are "
            "read as one level. To keep them apart, name it as categorical.",
            f"They are {listing(alike)}.",
        )
    return in_one_case(levels, codes)


def _too_rare_to_name(feature: Feature, counts: np.ndarray) -> np.ndarray:
    """True and false are nobody's name, and nor is a band of a scale in round figures."""
    is_rare = counts < SEVERAL_ROWS
    if feature.has_order:
        numbers = (_NUMBER.findall(str(level)) for level in feature.levels)
        is_rare &= [any(len(x.strip("09.,")) > 2 for x in each) for each in numbers]
    return is_rare


def _with_pool(feature: Feature, is_alone: np.ndarray) -> tuple[Feature, np.ndarray]:
    """The feature with one last level for those that are not alone, and each level's code."""
    recode = np.where(is_alone, is_alone.cumsum() - 1, is_alone.sum())
    if is_alone.all():
        return feature, recode
    levels = (*_among(feature.levels, is_alone), pool_label(feature.levels))
    pooled = _among(feature.levels, ~is_alone)
    # The pool has no place in an order.
    return replace(feature, levels=levels, pooled=pooled, ordered=False), recode


def _without_names(
    feature: Feature, counts: np.ndarray, is_named: np.ndarray
) -> tuple[Feature, np.ndarray]:
    """As `_with_pool`, but the pool lists no level: it takes any that is not named.

    A pool of one or two rows would give their outcome to every new level. So then there is none:
    those rows are fitted with the commonest level, and are scored later as a new level is.
    """
    named, (pooling, recode) = _among(feature.levels, is_named), _with_pool(feature, is_named)
    # A rare spelling of a named level, as with two spaces for one, is that level in new rows.
    index, rare = LevelIndex(named, range(len(named))), np.flatnonzero(~is_named)
    found = np.array([index.code(cell_text(feature.levels[at])) for at in rare])
    recode[rare[found != UNSEEN]] = found[found != UNSEEN]
    n_rows = int(counts[recode == len(named)].sum())
    feature = replace(feature, levels=named, rare_share=n_rows / counts.sum())
    if n_rows >= SEVERAL_ROWS or not named:
        return replace(feature, levels=pooling.levels, ordered=False, pools_unseen=True), recode
    return feature, np.where(recode < len(named), recode, counts[is_named].argmax())


def _among(levels: Sequence[Level], chosen: np.ndarray) -> tuple[Level, ...]:
    return tuple(levels[at] for at in np.flatnonzero(chosen).tolist())


def _in_order(
    name: Name, levels: list[Level], categories: Sequence[str] | None, spec: ColumnSpec
) -> tuple[list[Level], bool]:
    """The levels, and whether their order means something."""
    if spec.order:
        return _as_listed(name, levels, spec.order), True
    if categories is not None:
        index = LevelIndex(levels, range(len(levels)))
        # Those that match exactly claim their place first: an unused "a" is not the level "A".
        own = {cell_text(level) for level in levels}
        places = sorted(enumerate(categories), key=lambda each: each[1] in own)
        place = {index.code(word.strip()): at for at, word in places}
        return [levels[j] for j in sorted(range(len(levels)), key=lambda j: place.get(j, 0))], True
    words = [level for level in levels if isinstance(level, str)]
    bins: list[Level] = [*bin_order(words)]
    if spec.order is not None and len(bins) < len(words):
        raise InputError(
            f"The levels of {quote(name)} show no order of their own: {listing(levels)}. "
            f"List them from the lowest up, as in ordered={{{quote(name)}: [...]}}."
        )
    others = [level for level in levels if level not in bins]
    return bins + others, spec.order is not None or not others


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
    kept = counts >= (SEVERAL_ROWS if capped else 0)
    most = _MOST_CAPPED if capped else MAX_OWN_LEVELS
    kept[np.argsort(-counts, kind="stable")[most - 1 :]] = False
    return kept if (~kept).sum() > 1 else np.ones_like(kept)


def pool_label(levels: Sequence[Level]) -> str:
    taken, label = set(levels), "(other)"
    while label in taken:
        label = f"({label})"
    return label


def _report_pool(feature: Feature, counts: np.ndarray, n_rows: int, spec: ColumnSpec) -> None:
    total = len(feature.levels) - 1 + len(counts)
    where = " for a feature in a pair" if spec.capped else ""
    warn(
        f"Column {quote(feature.name)} has {counted(total, 'level')}, too many{where}. "
        f"The rarest {len(counts):,}, with {counts.sum() / n_rows:.1%} of the rows, are pooled as "
        f"{quote(feature.levels[-1])}."
    )


def _note_rare(feature: Feature, counts: np.ndarray) -> None:
    """For the report. It is no warning, since nothing is amiss with the input."""
    scored = quote(feature.levels[-1]) if feature.pools_unseen else "0"
    keep_note(
        f"Column {quote(feature.name)} has {counted(len(counts), 'level')} of under "
        f"{SEVERAL_ROWS} rows, which the model does not name. Those and new levels score as "
        f"{scored}. To name them all, give the column as categorical."
    )
