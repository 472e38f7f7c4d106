"""Text to a level's entry. ONNX cannot change text, so patterns match each level's spellings."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from glassformer.export.onnx.graph import Value
from glassformer.export.spellings import WHITE_SPACE, LevelSpellings

IN_DOUBT = -1
"""The entry of a cell that `predict` might take for a level, though no pattern does."""

_LONGEST_PATTERN = 20_000  # a runtime limits the memory of each
_ACCENTS = "".join(map(chr, range(0x300, 0x370)))
_PAIRS = ("ss", "i\u0307")  # what ß and İ fold to
_ODD_NUMBERS = (
    "[-+]?[0-9.,]+[eE](?:-[0-9]+|[+]?0*[0-9][0-9]?)",
    "[-+]?[0-9]*[.,][0-9]{15,}|[+0][0-9]{16,}",
    "[-+0-9.,]*[＋－０-９．，][-+0-9.,＋－０-９．，]*",
)


def level_entry(text: Value, words: Mapping[str, int], known: LevelSpellings, unseen: int) -> Value:
    """`words` are looked up whole, and so spare most cells the patterns."""
    listed = text.op(
        "LabelEncoder",
        domain="ai.onnx.ml",
        keys_strings=list(words),
        values_int64s=list(words.values()),
        default_int64=IN_DOUBT,
    )
    is_other = listed.op("Equal", IN_DOUBT)
    other, letters = is_other.where(text, np.array("", object)), _Letters(known.folding)
    doubts = [f"(?s:.*{_one_of(odd)}.*)"] if (odd := letters.unmatched(known.loose)) else []
    doubts += _ODD_NUMBERS if known.numbers else ()
    by_rising_priority = [
        dict.fromkeys(doubts, IN_DOUBT),
        {_number(number): entry for number, entry in known.numbers.items()},
        {letters.pattern(key): entry for key, entry in (known.loose | known.markers).items()},
        {f"(?i:{_literal(marker)})": known.loose[marker] for marker in known.markers},
        {_literal(word): entry for word, entry in known.exact.items()},
    ]
    entry = text.graph.constant(unseen)
    for patterns in by_rising_priority:
        for batch in _batches(patterns):
            entry = _matched(other, batch, entry)
    return is_other.where(entry, listed)


def _matched(text: Value, patterns: Mapping[str, int], otherwise: Value) -> Value:
    """A match says only yes or no, so each tells one bit of the entry's place in a list."""
    places = {entry: k for k, entry in enumerate(dict.fromkeys(patterns.values()), start=1)}
    place, padding = text.graph.constant(0), _one_of(WHITE_SPACE) + "*"
    for bit in (2**power for power in range(len(places).bit_length())):
        either = "|".join(pattern for pattern, entry in patterns.items() if places[entry] & bit)
        matches = text.op("RegexFullMatch", pattern=f"{padding}(?:{either}){padding}")
        place += matches.where(bit, 0)
    return place.op("Equal", 0).where(otherwise, text.graph.op("Gather", [0, *places], place))


def _batches(patterns: Mapping[str, int]) -> Iterator[dict[str, int]]:
    batch, length = {}, 0
    for pattern in sorted(patterns):  # neighbours share their start, and so their states
        batch[pattern], length = patterns[pattern], length + len(pattern)
        if length > _LONGEST_PATTERN:
            yield batch
            batch, length = {}, 0
    if batch:
        yield batch


class _Letters:
    """The characters that can stand for each letter of a folded word."""

    def __init__(self, folding: Mapping[str, str]) -> None:
        self._forms: dict[str, str] = defaultdict(str)
        for character, fold in folding.items():
            self._forms[unicodedata.normalize("NFC", fold)] += character

    def pattern(self, key: str) -> str:
        letters = re.findall(f"(?s){'|'.join(_PAIRS)}|.", unicodedata.normalize("NFC", key))
        return "".join(map(self._letter, letters))

    def unmatched(self, keys: Iterable[str]) -> str:
        """Characters that fold to several letters, such as ™, and accents in another order."""
        joined = (x for fold, x in self._forms.items() if len(fold) > 1 and fold not in _PAIRS)
        return "".join([*joined, *sorted(set("".join(keys)) & set(_ACCENTS))])

    def _letter(self, letter: str) -> str:
        forms = self._forms.get(letter, "")
        own = "" if letter in _PAIRS else letter + letter.upper() * letter.isascii()
        whole = _one_of(own + forms)
        if len(parts := unicodedata.normalize("NFD", letter)) > 1:
            return f"(?:{whole}|{''.join(map(self._letter, parts))})"
        return whole + "+" * (letter == " ")


def _number(number: float) -> str:
    """With any zeros before and after, and either decimal mark."""
    whole, _, fraction = np.format_float_positional(abs(number)).partition(".")
    sign = "-" if number < 0 else "[+]?" if number else "[-+]?"
    if not number:
        return f"{sign}(?:0+[.,]?0*|[.,]0+)"
    return f"{sign}0*{whole.lstrip('0')}" + (f"[.,]{fraction}0*" if fraction else "(?:[.,]0*)?")


def _one_of(characters: str) -> str:
    return f"[{_literal(''.join(dict.fromkeys(characters)))}]"


def _literal(text: str) -> str:
    return "".join(x if x.isalnum() else rf"\x{{{ord(x):x}}}" for x in text)
