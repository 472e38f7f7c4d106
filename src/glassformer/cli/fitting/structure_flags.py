"""From the flags that lay down the tables' form to the estimators' arguments."""

import re
from typing import Any

from glassformer.cli.file_flags import column_names
from glassformer.cli.fit_settings import FitSettings
from glassformer.cli.fitting.column_flags import (
    is_calendar_term,
    listed_words,
    lists_by_column,
    number_or_word,
    one_by_column,
    term_name,
)
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name

_DIRECTIONS = {"+1": 1, "1": 1, "up": 1, "-1": -1, "down": -1, "auto": "auto"}
_SHAPES = {shape: shape for shape in ("linear", "steps", "smooth", "line")}
_COUNT = re.compile(r"[0-9]{1,18}")


def read_structure_flags(settings: FitSettings, frame: Frame) -> tuple[dict[str, Any], list[Name]]:
    """The arguments that were given, and the columns that they name."""
    monotone = one_by_column(
        "monotone", settings.monotone, frame, lambda x: _DIRECTIONS[x.lower()], "both directions"
    )
    knots = lists_by_column("knots", settings.knots, frame, number_or_word)
    shape = _shape(settings.shape or [], frame)
    pairs = None if settings.pairs is None else _pairs(settings.pairs, frame)
    arguments: dict[str, Any] = {"monotone": monotone, "knots": knots, "shape": shape}
    for flag in ("fixed", "random", "extrapolate"):
        arguments[flag] = [
            term_name(x, frame) for x in column_names(getattr(settings, flag), frame)
        ]
    given = {name: value for name, value in arguments.items() if value}
    named = [name for value in given.values() if not isinstance(value, str) for name in value]
    if settings.spatial:
        given["spatial"] = _surfaces(settings.spatial, frame)
        named += [name for pair in given["spatial"].values() for name in pair]
    paired = [name for pair in pairs for name in pair] if isinstance(pairs, list) else []
    return given | ({} if pairs is None else {"pairs": pairs}), [*named, *paired]


def _shape(entries: list[str], frame: Frame) -> str | dict[Name, str]:
    if len(entries) == 1 and entries[0].lower() in _SHAPES:
        return entries[0].lower()
    return one_by_column("shape", entries, frame, lambda x: _SHAPES[x.lower()], "two shapes")


def _surfaces(entries: list[str], frame: Frame) -> dict[str, tuple[Name, ...]]:
    surfaces = {}
    for entry in entries:
        name, _, columns = entry.partition("=")
        if not name or len(words := listed_words(columns)) != 2:
            raise InputError(f"--spatial takes NAME=LAT,LON, not {quote(entry)}.")
        if name in surfaces:
            raise InputError(f"--spatial names the surface {quote(name)} twice.")
        surfaces[name] = tuple(map(frame.own_name, words))
    return surfaces


def _pairs(entries: list[str], frame: Frame) -> str | int | list[tuple[Name, Name]]:
    if entries == ["auto"]:
        return "auto"
    if len(entries) == 1 and _COUNT.fullmatch(entries[0]):
        return int(entries[0])
    return [_pair(entry, frame) for entry in entries]


def _is_term(name: str, frame: Frame) -> bool:
    return name in frame.lookup or is_calendar_term(name, frame)


def _pair(entry: str, frame: Frame) -> tuple[Name, Name]:
    """A name may hold commas, so the entry is cut wherever that leaves two columns."""
    cuts = [(entry[:at], entry[at + 1 :]) for at, letter in enumerate(entry) if letter == ","]
    if len(cuts) > 1:
        cuts = [cut for cut in cuts if all(_is_term(name, frame) for name in cut)]
    if len(cuts) > 1:
        raise InputError(f"--pairs {quote(entry)} could be more than one pair. Rename a column.")
    if not cuts:
        raise InputError(
            "--pairs takes auto or a count alone, or two columns at a time as in lat,lon, "
            f"not {quote(entry)}."
        )
    [(first, second)] = cuts
    return term_name(first, frame), term_name(second, frame)
