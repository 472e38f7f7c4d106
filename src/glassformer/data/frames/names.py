"""Finding a column by its name."""

import difflib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote

Name = str | int


def loose_name(name: object) -> str:
    """A name without what retyping changes: letter case, spaces and underscores."""
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    return "".join(text.replace("_", " ").replace("\ufeff", "").split())


class NameIndex:
    """Positions of names. An exact match comes first, then a loose one."""

    def __init__(self, names: Sequence[Name], noun: str = "column") -> None:
        self._names = names
        self._noun = noun
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._loose: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(names):
            self._exact[str(name)].append(position)
            self._loose[loose_name(name)].append(position)

    def __contains__(self, name: object) -> bool:
        return bool(self._matches(name))

    def position(self, name: object) -> int:
        first, *others = self.positions(name)
        if others:
            raise InputError(f"The {self._noun} {quote(name)} is named twice. Rename one.")
        return first

    def positions(self, name: object) -> list[int]:
        if matches := self._matches(name):
            return matches
        raise InputError(f"There is no {self._noun} {quote(name)}. {self._hint(name)}")

    def _matches(self, name: object) -> list[int]:
        return self._exact.get(str(name)) or self._loose.get(loose_name(name), [])

    def _hint(self, name: object) -> str:
        close = difflib.get_close_matches(loose_name(name)[:200], self._loose, n=3)
        if close:
            return f"Did you mean {listing([self._names[self._loose[key][0]] for key in close])}?"
        return f"The {self._noun}s are {listing(self._names, most=25)}."
