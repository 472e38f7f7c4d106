"""The spellings of levels that a graph lists, since ONNX can look text up but cannot change it."""

import unicodedata
from collections.abc import Iterator, Sequence

from glassformer.data.frames.columns import cell_text
from glassformer.data.spelling.levels import loose_level
from glassformer.data.spelling.missing import DASHES, MARKERS
from glassformer.export.spellings import TRUTH_WORDS

_GAPS = (" ", "  ", "\t", "\u00a0", "\u3000", "\r", "\n")
_PADDINGS = [form for gap in _GAPS for form in ("{}" + gap, gap + "{}", gap + "{}" + gap)]
_RETYPED = ((" ", "  "), (" ", "\u00a0"), ("'", "’"), ("-", "–"))
_MOST_SPELLINGS = 250_000


def listed_spellings(levels: Sequence[str]) -> list[str]:
    """The levels and the words for missing, and then the likeliest others while there is room."""
    own = [*levels, "NaN", "NaT", *sorted({*DASHES, *MARKERS}), *TRUTH_WORDS, "0", "1"]
    words = dict.fromkeys(own)
    for word in _other_spellings(own, max(map(len, levels))):
        if len(words) >= _MOST_SPELLINGS:
            break
        words[word] = None
    return list(words)


def _other_spellings(own: list[str], width: int) -> Iterator[str]:
    respelled = list(dict.fromkeys(form for word in own for form in _respelled(word)))
    yield from respelled
    for words in (own, respelled):
        yield from (word.ljust(width) for word in words)
        yield from (padding.format(word) for padding in _PADDINGS for word in words)
        yield from (word.replace(old, new) for old, new in _RETYPED for word in words)


def _respelled(word: str) -> Iterator[str]:
    meaning = loose_level(word)
    if isinstance(meaning, int):
        yield from (f"{meaning}.0", f"{meaning}.00", *(f"{meaning:0{n}}" for n in range(2, 7)))
    elif isinstance(meaning, float):
        yield from (f"{meaning}0", f"{meaning}00")
    for form in (word, cell_text(meaning)):
        for cased in (form, form.lower(), form.upper(), form.title(), form.capitalize()):
            yield from (cased, unicodedata.normalize("NFD", cased))
