"""Levels that are written as bins of a quantity, such as (5, 10], < 1 year or 65+."""

import itertools
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_MOST_BINS, _LONGEST_BIN = 256, 80
_NUMBER = re.compile(r"(?:(?<![\w%)])(?<![\w%] )-)?(?:\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]\d+)?)")
_UNIT = re.compile(r"# ?(?!(?:to|and|or|plus)\b)([a-z%][a-z/²\d]*)")
_DAYS = {"day": 1, "week": 7, "month": 30.4375, "year": 365.25, "yr": 365.25}
_THOUSANDS = {"k": 1e3, "m": 1e6}

_BELOW = r"<=?|under|below|less than|fewer than|younger than|up to|at most"
_ABOVE = r">=?|over|above|more than|greater than|older than|at least"
# With # for a number. The form's name says which ends of the bin the numbers are.
_FORMS = [
    (form, re.compile(pattern))
    for form, pattern in (
        ("point", r"#"),
        ("range", r"[\[(\]]?(?:from |between )?# ?(?:[-,;]|to|and|\.\.+) ?<? ?#[\])\[]?"),
        ("range", r"# ?<=? ?(?:[a-z]+|\.\.\.) ?<=? ?#"),
        ("below", rf"(?:{_BELOW}) ?#|# (?:or|and) (?:less|fewer|under|below|younger)"),
        ("below", r"[\[(]-inf, ?#[\])]"),
        ("above", rf"(?:{_ABOVE}) ?#|# ?(?:\+|plus|(?:or|and) (?:more|over|above|older|up))"),
        ("above", r"[\[(]#, ?\+?inf[\])]"),
    )
]


class _Bin(NamedTuple):
    low: float
    high: float
    unit: str


def bin_order(words: Sequence[str]) -> list[str]:
    """Those of the words that are bins, from the lowest up. Empty unless they make one scale."""
    if len(words) > _MOST_BINS:
        return []
    bins = {word: each for word in words if (each := _read_bin(word)) is not None}
    ordered = sorted(bins, key=lambda word: bins[word][:2])
    scale = [bins[word] for word in ordered]
    units = {each.unit for each in scale} - {""}
    are_most = len(scale) >= 2 and 2 * len(scale) > len(words)
    # Bare numbers are codes, and so are 1A and 2A.
    is_quantity = any(each.low < each.high for each in scale) or any(len(u) > 1 for u in units)
    are_apart = all(a.high <= b.low and a != b for a, b in itertools.pairwise(scale))
    return ordered if are_most and is_quantity and are_apart and len(units) <= 1 else []


def _read_bin(word: str) -> _Bin | None:
    if len(word) > _LONGEST_BIN:
        return None
    text = _plain(word)
    numbers = [float(number.replace(",", "")) for number in _NUMBER.findall(text)]
    outline = _NUMBER.sub("#", text)
    outline = re.sub(r"#\+ ?([a-z%]+)$", r"#\1+", outline)  # 10+ years
    units = [unit.removesuffix("s") for unit in _UNIT.findall(outline)]
    outline = _UNIT.sub("#", outline)
    form = next((name for name, pattern in _FORMS if pattern.fullmatch(outline)), None)
    if form is None or outline.count("#") != len(numbers):
        return None
    units = units if len(units) == len(numbers) else (units or [""]) * len(numbers)
    ends = [x * (_DAYS | _THOUSANDS).get(u, 1) for x, u in zip(numbers, units, strict=True)]
    kinds = {"day" if unit in _DAYS else "" if unit in _THOUSANDS else unit for unit in units}
    low, high = -np.inf if form == "below" else ends[0], np.inf if form == "above" else ends[-1]
    is_sound = len(kinds) == 1 and (form != "range" or low < high)
    return _Bin(low, high, kinds.pop()) if is_sound else None


def _plain(word: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", word).casefold().split())
    text = text.translate(str.maketrans({"≤": "<=", "≥": ">=", "–": "-", "—": "-", "−": "-"}))
    if text.startswith(("(", "[")) and text.count(",") == 1:
        text = re.sub(", ?", ", ", text)  # R writes (100,200]
    return re.sub(r"[$€£¥] ?", "", text)
