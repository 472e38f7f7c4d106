"""Matching the spellings of a level."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from glassformer.data.frames.columns import Notation, Text, cell_text
from glassformer.data.spelling.float32 import twins
from glassformer.data.spelling.missing import DASHES, QUANTITY_MARKERS, is_missing_level
from glassformer.data.spelling.numbers import plain_number
from glassformer.data.spelling.wide import narrow

Level = str | int | float | bool

UNSEEN = -1

_BOOLEANS = {"false": False, "true": True}
_TRUTH_VALUES = {"false": 0, "true": 1, "no": 0, "yes": 1}
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"--")
_LEADING_ZERO = re.compile(r"0\d+")
_WHOLE = re.compile(r"[+-]?\d+([.,]0)?")
_TWO_CAPITALS = re.compile(r"[A-Z]{2}")


def loose_level(word: str) -> Level:
    """A level without what saving changes: case, spacing, curly quotes, a number's spelling."""
    number = plain_number(narrow(word))
    if number is not None:
        return number
    folded = " ".join(unicodedata.normalize("NFKC", word).casefold().split())
    folded = folded.translate(_PLAIN_PUNCTUATION)
    return _TRUTH_VALUES.get(folded, folded)


def has_leading_zero(word: str) -> bool:
    return _LEADING_ZERO.fullmatch(narrow(word)) is not None


def missing_words(words: Sequence[str], notation: Notation) -> set[str]:
    """The words that mean missing in a column of levels."""
    usual = {word for word in words if is_missing_level(word)}
    if "NA" in usual and _are_region_codes(set(words) - usual):
        usual.remove("NA")
    return usual | _marked_by_user(words, notation)


def missing_classes(words: Sequence[str]) -> set[str]:
    """The trimmed words of a target that stand for no class.

    That is a lone point and, among numbers or truth values, whatever is missing in a quantity.
    Beside `+`, `-` is a class, as `None` is beside `Mild`.
    """
    markers = {word for word in words if word.lower() in QUANTITY_MARKERS}
    others = [loose_level(word) for word in words if word not in markers]
    is_coded = len(set(others)) > 1 and not any(isinstance(other, str) for other in others)
    return markers if is_coded else markers & {".", ".."}


def find_levels(text: Text, notation: Notation) -> tuple[list[Level], np.ndarray]:
    """Every level in order, and each row's position among them, or -1 where it is missing."""
    distinct, codes = text.distinct
    words = distinct.to_pylist()
    missing = missing_words(words, notation)
    level_of = _typed([word for word in words if word not in missing])
    levels = sorted(set(level_of.values()))
    position = {level: at for at, level in enumerate(levels)}
    recode = [-1 if word in missing else position[level_of[word]] for word in words]
    return levels, np.array(recode, dtype=np.intp)[codes]


def in_one_case(levels: list[Level], codes: np.ndarray) -> tuple[list[Level], np.ndarray]:
    """`find_levels`, with spellings that differ only in letter case joined in the commonest."""
    if not (alike := alike_levels(levels)):
        return levels, codes
    # By the key that a new cell is matched by, so that the rows at fit are read as new ones are.
    keys, twins = [loose_level(str(level)) for level in levels], set(map(loose_level, alike))
    counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    commonest = {keys[at]: at for at in np.argsort(-counts, kind="stable")[::-1]}
    meant = [commonest[key] if key in twins else at for at, key in enumerate(keys)]
    kept, recode = np.unique(meant, return_inverse=True)
    return [levels[at] for at in kept], np.append(recode, -1)[codes]


def alike_levels(levels: Sequence[Level]) -> list[str]:
    """Words that differ from another only in letter case."""
    words = [level for level in levels if isinstance(level, str)]
    counts = Counter(word.casefold() for word in words)
    return sorted((word for word in words if counts[word.casefold()] > 1), key=str.casefold)


class LevelIndex:
    """Codes of known levels. An exact match comes first, then a loose one if it is unique."""

    def __init__(self, levels: Sequence[Level], codes: Sequence[int]) -> None:
        self._exact = {cell_text(level): code for level, code in zip(levels, codes, strict=True)}
        self._loose: dict[Level, int] = {}
        for word, code in self._exact.items():
            key = loose_level(word.strip())
            self._loose[key] = code if self._loose.get(key, code) == code else UNSEEN
        for twin, number in twins(key for key in self._loose if isinstance(key, float)).items():
            self._loose.setdefault(twin, self._loose[number])

    def code(self, word: str) -> int:
        exact = self._exact.get(word, self._exact.get(_canonical(word)))
        return self._loose.get(loose_level(word), UNSEEN) if exact is None else exact

    def is_shared(self, word: str) -> bool:
        """Whether several levels differ from the word only in their spelling."""
        return self._loose.get(loose_level(word)) == UNSEEN

    def codes(self, words: Sequence[str], notation: Notation, has_missing: bool) -> np.ndarray:
        """A code for each word: NaN if it is missing, UNSEEN if it is no known level."""
        marked = _marked_by_user(words, notation)
        codes = np.array([self.code(word) for word in words], dtype=np.float64)
        for at, word in enumerate(words):
            is_marker = is_missing_level(word) or (has_missing and word in DASHES)
            if word in marked or (is_marker and word not in self._exact):
                codes[at] = np.nan
        return codes


def _typed(words: list[str]) -> dict[str, Level]:
    """Booleans or numbers if every word is one, and otherwise the words."""
    if all(word.lower() in _BOOLEANS for word in words):
        return {word: _BOOLEANS[word.lower()] for word in words}
    numbers: dict[str, Level] = {}
    for word in words:
        number = plain_number(word)
        if number is None or has_leading_zero(word) or _could_be_thousands(word):
            return {word: _canonical(word) for word in words}
        numbers[word] = number
    return {word: word for word in words} if _differ_in_spelling_alone(numbers) else numbers


def _differ_in_spelling_alone(numbers: dict[str, Level]) -> bool:
    """Codes such as 250.1 and 250.10. But 1 and 1.0 are a whole number that a program saved."""
    spellings = {word.replace(",", ".") for word in numbers}
    return len(set(numbers.values())) < len(spellings) and not all(map(_WHOLE.fullmatch, numbers))


def _canonical(word: str) -> str:
    """One form for text that looks the same."""
    return unicodedata.normalize("NFC", word).replace("\u00a0", " ")


def _could_be_thousands(word: str) -> bool:
    return word[-4:-3] == ","


def _are_region_codes(words: set[str]) -> bool:
    """Beside EU and AS, or DE and ZA, NA is North America or Namibia."""
    return len(words) > 1 and all(_TWO_CAPITALS.fullmatch(word) for word in words)


def _marked_by_user(words: Sequence[str], notation: Notation) -> set[str]:
    if not notation.na:
        return set()
    markers = {_marker_key(word.strip()) for word in notation.na}
    return {word for word in words if _marker_key(word) in markers}


def _marker_key(word: str) -> Level:
    number = plain_number(word)
    return word.lower() if number is None else number
