"""From the flags that say what columns are to the estimators' arguments."""

import csv
from collections.abc import Callable
from typing import Any, TypeVar

from glassformer.cli.file_flags import column_names
from glassformer.cli.fit_settings import FitSettings
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.schema.calendar import PARTS

Value = TypeVar("Value")

_FORMS = {
    "special": "COLUMN=-7,-8",
    "ordered": "COLUMN=low,middle,high",
    "calendar": "auto alone, or COLUMN=weekday,month,hour",
    "cyclic": "COLUMN=360",
    "monotone": "COLUMN=+1, -1, up, down or auto",
    "knots": "COLUMN=25,30",
    "shape": "linear, steps, smooth or line alone, or COLUMN=steps",
    "territories": "COLUMN=10",
}


def read_column_flags(settings: FitSettings, frame: Frame) -> tuple[dict[str, Any], list[Name]]:
    """The arguments that were given, and the columns that they name."""
    arguments = {
        "categorical": [frame.own_name(name) for name in column_names(settings.categorical, frame)],
        "special": lists_by_column("special", settings.special, frame, float),
        "ordered": _ordered(settings.ordered or [], frame),
        "calendar": _calendar(settings.calendar or [], frame),
        "cyclic": one_by_column("cyclic", settings.cyclic, frame, number_or_word, "two periods"),
    }
    given = {name: value for name, value in arguments.items() if value}
    named = [name for value in given.values() if not isinstance(value, str) for name in value]
    return given | settings.given("century"), named


def listed_words(text: str) -> list[str]:
    """Words between commas. One that holds a comma is in double quotes, as in a CSV file."""
    try:
        return [word.strip() for word in next(csv.reader([text], skipinitialspace=True))]
    except csv.Error as error:
        raise InputError(f"{quote(text)} is not a list of words on one line.") from error


def number_or_word(word: str) -> float | str:
    """The estimator reads a word as its column's kind: a date, a duration or a percentage."""
    try:
        return float(word)
    except ValueError:
        return word


def lists_by_column(
    flag: str, entries: list[str] | None, frame: Frame, read: Callable[[str], Value]
) -> dict[Name, list[Value]]:
    """Entries such as age=25,30. `read` refuses a word by a ValueError or a KeyError."""
    found: dict[Name, list[Value]] = {}
    for entry in entries or []:
        name, listed = _cut(entry, frame)
        words = listed_words(listed)
        try:
            if not name or not words or not all(words):
                raise ValueError(entry)
            values = list(map(read, words))
        except (ValueError, KeyError) as error:
            raise InputError(f"--{flag} takes {_FORMS[flag]}, not {quote(entry)}.") from error
        found.setdefault(term_name(name, frame), []).extend(values)
    return found


def one_by_column(
    flag: str, entries: list[str] | None, frame: Frame, read: Callable[[str], Value], clash: str
) -> dict[Name, Value]:
    found = lists_by_column(flag, entries, frame, read)
    for name, values in found.items():
        if len(set(values)) > 1:
            raise InputError(f"--{flag} gives {quote(name)} {clash}.")
    return {name: values[0] for name, values in found.items()}


def is_calendar_term(name: str, frame: Frame) -> bool:
    column, _, part = name.rpartition(".")
    return name not in frame.lookup and part.lower() in PARTS and column in frame.lookup


def term_name(name: str, frame: Frame) -> Name:
    """A column's own name, or that of a part of its dates, such as day.weekday."""
    if not is_calendar_term(name, frame):
        return frame.own_name(name)
    column, _, part = name.rpartition(".")
    return f"{frame.own_name(column)}.{part.lower()}"


def _cut(entry: str, frame: Frame) -> tuple[str, str]:
    """Names and levels may hold an equals sign too, so it is the last one after a column."""
    cuts = [at for at, letter in enumerate(entry) if letter == "=" and entry[:at] in frame.lookup]
    name, _, rest = entry.rpartition("=")
    return (entry[: cuts[-1]], entry[cuts[-1] + 1 :]) if cuts else (name, rest)


def _ordered(entries: list[str], frame: Frame) -> dict[Name, list[str]] | list[Name]:
    """Columns named alone keep the order that their numbers or their file give them."""
    if all(entry in frame.lookup or "=" not in entry for entry in entries):
        return [frame.own_name(name) for name in column_names(entries, frame)]
    return lists_by_column("ordered", entries, frame, str)


def _calendar(entries: list[str], frame: Frame) -> str | dict[Name, str | list[str]]:
    if [entry.lower() for entry in entries] == ["auto"]:
        return "auto"
    entries = [f"{entry}=auto" if entry in frame.lookup else entry for entry in entries]
    found = lists_by_column("calendar", entries, frame, str.lower)
    return {name: "auto" if parts == ["auto"] else parts for name, parts in found.items()}
