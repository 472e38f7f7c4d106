"""From --pairs, --monotone and --knots to the estimators' arguments."""

import re
from typing import Any

from glassformer.cli.fit_settings import FitSettings
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name

_DIRECTIONS = {"+1": 1, "1": 1, "up": 1, "-1": -1, "down": -1}
_COUNT = re.compile(r"[0-9]{1,18}")


def read_structure_flags(settings: FitSettings, frame: Frame) -> tuple[dict[str, Any], list[Name]]:
    """The arguments that were given, and the columns that they name."""
    monotone, knots = _monotone(settings.monotone or [], frame), _knots(settings.knots or [], frame)
    pairs = None if settings.pairs is None else _pairs(settings.pairs, frame)
    arguments = {"pairs": pairs, "monotone": monotone or None, "knots": knots or None}
    paired = [name for pair in pairs for name in pair] if isinstance(pairs, list) else []
    given = {name: value for name, value in arguments.items() if value is not None}
    return given, [*monotone, *knots, *paired]


def _monotone(entries: list[str], frame: Frame) -> dict[Name, int]:
    monotone: dict[Name, int] = {}
    for entry in entries:
        name, _, word = entry.rpartition("=")
        direction = _DIRECTIONS.get(word.strip().lower())
        if not name or direction is None:
            raise InputError(f"--monotone takes COLUMN=+1, -1, up or down, not {quote(entry)}.")
        if monotone.setdefault(frame.own_name(name), direction) != direction:
            raise InputError(f"--monotone gives {quote(name)} both directions.")
    return monotone


def _knots(entries: list[str], frame: Frame) -> dict[Name, list[float | str]]:
    knots: dict[Name, list[float | str]] = {}
    for entry in entries:
        name, _, listed = entry.rpartition("=")
        words = [word.strip() for word in listed.split(",")]
        if not name or not all(words):
            raise InputError(f"--knots takes COLUMN=25,30, not {quote(entry)}.")
        knots.setdefault(frame.own_name(name), []).extend(map(_number_or_word, words))
    return knots


def _number_or_word(word: str) -> float | str:
    """The estimator reads a word as its column's kind: a date, a duration or a percentage."""
    try:
        return float(word)
    except ValueError:
        return word


def _pairs(entries: list[str], frame: Frame) -> str | int | list[tuple[Name, Name]]:
    if entries == ["auto"]:
        return "auto"
    if len(entries) == 1 and _COUNT.fullmatch(entries[0]):
        return int(entries[0])
    return [_pair(entry, frame) for entry in entries]


def _pair(entry: str, frame: Frame) -> tuple[Name, Name]:
    """A name may hold commas, so the entry is cut wherever that leaves two columns."""
    cuts = [(entry[:at], entry[at + 1 :]) for at, letter in enumerate(entry) if letter == ","]
    if len(cuts) > 1:
        cuts = [cut for cut in cuts if all(name in frame.lookup for name in cut)]
    if len(cuts) > 1:
        raise InputError(f"--pairs {quote(entry)} could be more than one pair. Rename a column.")
    if not cuts:
        raise InputError(
            "--pairs takes auto or a count alone, or two columns at a time as in lat,lon, "
            f"not {quote(entry)}."
        )
    [(first, second)] = cuts
    return frame.own_name(first), frame.own_name(second)
