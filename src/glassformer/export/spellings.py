"""The spellings that an export recognises, each checked with `predict`'s own reader."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from glassformer.common.messages import quietly
from glassformer.data.frames.columns import Notation, cell_text, from_numpy
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.data.spelling.float32 import twins
from glassformer.data.spelling.levels import Level, loose_level
from glassformer.data.spelling.missing import DASHES, MARKERS, QUANTITY_MARKERS
from glassformer.data.spelling.numbers import plain_number
from glassformer.data.spelling.quantities import missing_numbers

LARGEST_EXACT_INTEGER = 2**53
WHITE_SPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))

TRUTH_WORDS = ("true", "false", "yes", "no")
_MIDNIGHTS = (" 00:00:00", "T00:00:00")
WIDE = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
"""From each full-width character to its ASCII."""
_WIDENED = {ord(narrow): wide for wide, narrow in WIDE.items()}


@dataclass(frozen=True)
class LevelSpellings:
    """How a trimmed cell finds its entry: the first of these that holds it, or else it is unseen.

    Attributes:
        exact: The few words that `loose` and `numbers` would get wrong, such as `a` beside `A`.
        loose: By the cell's `folded` text.
        numbers: By the number that the cell spells, with either decimal mark.
        folding: What `folded` makes of each character beyond printable ASCII that could matter.
        markers: The keys of `loose` that mean missing in any letter case, but in no other
            spelling. Each has the entry for those others, such as full-width letters.
    """

    exact: dict[str, int]
    loose: dict[str, int]
    numbers: dict[float, int]
    folding: dict[str, str]
    markers: dict[str, int]

    @classmethod
    def of(cls, schema: Schema, feature: Feature, axis: Axis) -> "LevelSpellings":
        own = known_words(schema, feature, axis)
        keys = {word: folded(word) for word in own}
        # A word that is spelled as no level is, shows what the loose match alone would give.
        probes = {key: _unlike(key, own) for key in keys.values()}
        found = _entries(schema, feature, axis, probes.values())
        loose = {key: found[word] for key, word in probes.items() if found[word] != axis.unseen}
        numbers = _level_numbers(schema, feature, axis)
        exact = {
            form: entry
            for word, entry in own.items()
            if entry != loose.get(keys[word], numbers.get(_number(word), axis.unseen))
            for form in (word, unicodedata.normalize("NFD", word))
        }
        missing = [key for key in loose if loose[key] == axis.missing and key.isascii()]
        wide = _entries(schema, feature, axis, (key.translate(_WIDENED) for key in missing))
        markers = dict(zip(missing, wide.values(), strict=True))
        return cls(exact, loose, numbers, _folding(loose), markers)


def own_levels(feature: Feature) -> tuple[Level, ...]:
    """Every level that the model names, pooled or not. A pool's own label is none."""
    has_pool = feature.pooled or feature.pools_unseen
    return feature.levels[:-1] + feature.pooled if has_pool else feature.levels


def known_words(schema: Schema, feature: Feature, axis: Axis) -> dict[str, int]:
    """The entry of each level's own text, and of each word for missing, true or false."""
    levels = [cell_text(level) for level in own_levels(feature)]
    markers = sorted({*MARKERS, *DASHES, *(word.strip() for word in schema.na)})
    others = [form for word in (*markers, *TRUTH_WORDS) for form in (word, word.title())]
    found = _entries(schema, feature, axis, [*levels, *others])
    # A column of dates gives its cells as an engine writes them, which may not be as pandas does.
    for level in filter(is_date, levels):
        forms = (
            [level + end for end in _MIDNIGHTS] if " " not in level else [level.replace(" ", "T")]
        )
        found = dict.fromkeys(forms, found[level]) | found
    return found


def is_date(level: Level) -> bool:
    """Whether it starts as an ISO 8601 date does."""
    return isinstance(level, str) and level[4:8:3] == "--" and level[:10].replace("-", "").isdigit()


def folded(word: str) -> str:
    """Text as the loose match sees it, made one character at a time so that an engine can too."""
    plain = word if word.isascii() else word.translate(_folds_by_code())
    return " ".join(plain.lower().split())


def missing_words(schema: Schema) -> list[str]:
    """What means missing among quantities, in lower case."""
    return sorted(QUANTITY_MARKERS | {word.strip().lower() for word in schema.na})


def missing_codes(schema: Schema) -> list[float]:
    """The numbers that were declared to mean missing, and their twins in float32."""
    codes = missing_numbers(Notation(na=schema.na))
    return [*codes, *twins(codes)]


def special_entries(axis: Axis) -> dict[float, int]:
    """The entry of each special code, and of its twin."""
    entries = {float(code): k for k, code in enumerate(axis.special, start=axis.n_ordinary)}
    return entries | {twin: entries[code] for twin, code in twins(axis.special).items()}


def step_twins(axis: Axis) -> dict[float, float]:
    """The twins of knots that lie in another step than their knots, with those knots."""
    found = twins(axis.knots) if axis.steps else {}
    own, meant = (axis.knots[1:].searchsorted(list(x), "right") for x in (found, found.values()))
    return {twin: found[twin] for twin, differs in zip(found, own != meant, strict=True) if differs}


def read_cells(schema: Schema, feature: Feature, cells: np.ndarray) -> np.ndarray:
    """Ask the reader that `predict` uses, so that the two cannot differ."""
    with quietly():
        return np.asarray(feature.read(from_numpy(cells), Notation(na=schema.na)))


def numbers_among(schema: Schema, feature: Feature) -> list[float]:
    """Each number that stands for a level or for missing."""
    meanings = (loose_level(cell_text(level)) for level in own_levels(feature))
    numbers = [x for x in meanings if not isinstance(x, str) and abs(x) <= LARGEST_EXACT_INTEGER]
    fractions = [number for number in numbers if isinstance(number, float)]
    return sorted({*map(float, numbers), *twins(fractions), *missing_codes(schema)})


def _level_numbers(schema: Schema, feature: Feature, axis: Axis) -> dict[float, int]:
    numbers = [x for x in numbers_among(schema, feature) if abs(x) < LARGEST_EXACT_INTEGER]
    entries = _entries(schema, feature, axis, map(cell_text, numbers))
    return {x: e for x, e in zip(numbers, entries.values(), strict=True) if e != axis.unseen}


def _number(word: str) -> float:
    number = plain_number(word)
    return np.nan if number is None or abs(number) >= LARGEST_EXACT_INTEGER else number


def _unlike(key: str, words: dict[str, int]) -> str:
    forms = (key.upper(), key, key.title().swapcase(), key.title())
    return next((form for form in forms if form not in words and folded(form) == key), key)


def _entries(schema: Schema, feature: Feature, axis: Axis, words: Iterable[str]) -> dict[str, int]:
    if not (words := list(words)):
        return {}
    codes = read_cells(schema, feature, np.array(words, dtype=object))
    return dict(zip(words, axis.locate(codes)[0].tolist(), strict=True))


def _folding(keys: Iterable[str]) -> dict[str, str]:
    """A character whose fold is in no key can stay as it is: its cell matches nothing anyway."""
    text = " " + "\n".join(keys)
    return {
        character: fold
        for first in sorted(set(text))
        for fold, characters in _by_fold().get(first, {}).items()
        if fold in text
        for character in characters
    }


@cache
def _folds_by_code() -> dict[int, str]:
    return {ord(character): fold for character, fold in _folds()}


@cache
def _by_fold() -> dict[str, dict[str, list[str]]]:
    """By a fold's first character and then by the fold: the characters that have it."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for code, fold in _folds_by_code().items():
        found[fold[0]][fold].append(chr(code))
    return found


def _folds() -> Iterator[tuple[str, str]]:
    """The characters of everyday scripts that the loose match changes, less printable ASCII."""
    for character in map(chr, [*range(1, 32), *range(127, 0xD800), *range(0xF900, 0x10000)]):
        changes = unicodedata.normalize("NFKD", character).casefold() != character
        if changes or unicodedata.category(character)[0] in "PZC":
            fold = unicodedata.normalize("NFD", str(loose_level(f"|{character}|")))[1:-1].lower()
            if fold != character:
                yield character, fold
