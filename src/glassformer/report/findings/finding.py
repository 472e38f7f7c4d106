"""A finding, and the order in which a page gives them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum

from glassformer.common.messages import counted, short

_MOST_NAMED = 8


class Grade(Enum):
    """From the worst down."""

    CONCERN = "Concern"
    NOTE = "Note"
    SOUND = "Sound"
    UNCHECKED = "Not checked"


@dataclass(frozen=True)
class Finding:
    grade: Grade
    words: str
    evidence: str = ""
    """The id of the part of the page that shows it."""
    size: float = 0.0
    """About the relative error that it causes. The largest concern leads."""
    about: tuple[str, ...] = ()
    """The measures that it finds at fault."""

    def placed(self, place: str) -> "Finding":
        return replace(self, words=f"{place}: {self.words}") if place else self


@dataclass(frozen=True)
class Findings:
    headline: str
    items: list[Finding]

    @classmethod
    def of(cls, found: Iterable[Finding], were_outcomes_given: bool) -> "Findings":
        items = sorted(found, key=lambda x: (list(Grade).index(x.grade), -x.size))
        if count := sum(x.grade is Grade.CONCERN for x in items):
            return cls(counted(count, "concern") + (", worst first." if count > 1 else "."), items)
        if were_outcomes_given:
            return cls("No check raised a concern.", items)
        return cls("No concern was raised, but no new outcomes were checked.", items)


def note(words: str, evidence: str = "") -> Finding:
    return Finding(Grade.NOTE, words, evidence)


def unchecked(words: str) -> Finding:
    return Finding(Grade.UNCHECKED, words)


def warnings(notes: Iterable[str], source: str = "Warning") -> list[Finding]:
    return [note(f"{source}: {words}") for words in notes]


def named(names: Iterable[object]) -> str:
    shown = list(dict.fromkeys(short(name, 200) for name in names))
    more = f" and {len(shown) - _MOST_NAMED:,} more" * (len(shown) > _MOST_NAMED)
    return ", ".join(shown[:_MOST_NAMED]) + more
