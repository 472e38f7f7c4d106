"""Formatting and parsing a card's band labels, such as `18 to < 25` or `north, south`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf, isfinite

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import Notation, cell_text, from_numpy
from glassformer.data.schema.feature import Feature
from glassformer.data.spelling.quantities import parse_quantity

MISSING, UNSEEN, ANY, OTHERWISE = "(missing)", "(unseen)", "(any)", "(otherwise)"
AND = " & "

_QUOTED = r'"(?:[^"]|"")*"'
_SPECIAL = re.compile(r"(.+?)\s*\(special\)", re.IGNORECASE)
_SPANS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:<|under |below )\s*(?P<end>.+)",
        r"(?P<start>.+?)\s*(?:to|-|–)\s*(?:<|under )\s*(?P<end>.+)",
        r"(?:>=|≥|from )\s*(?P<start>.+)",
        r"(?P<start>.+?)\s*(?:\+| and over| or more)",
    )
]


@dataclass(frozen=True)
class Band:
    """The values of one feature that share a row."""

    span: tuple[float, float] | None = None
    """From the first, which is in it, up to the second, which is not."""
    levels: tuple[str, ...] = ()
    special: tuple[float, ...] = ()
    missing: bool = False
    unseen: bool = False

    def label(self, feature: Feature, in_pair: bool = False) -> str:
        parts = [_span_label(feature, *self.span)] if self.span else []
        parts += [_level_label(level, in_pair) for level in self.levels]
        parts += [f"{cell_text(code)} (special)" for code in self.special]
        return ", ".join(parts + [MISSING] * self.missing + [UNSEEN] * self.unseen)


def pair_label(bands: Iterable[Band], features: Iterable[Feature]) -> str:
    return AND.join(b.label(f, in_pair=True) for b, f in zip(bands, features, strict=True))


def edge_label(feature: Feature, edge: float) -> str:
    """With every digit, so that it reads back as the same number."""
    return cell_text(edge if feature.kind == "number" else feature.display(np.array([edge]))[0])


def read_band(label: str, feature: Feature) -> Band:
    spans, levels, special, marks = [], [], [], set()
    for part in _split(label, ", "):
        if part.lower() in (MISSING, UNSEEN):
            marks.add(part.lower())
        elif feature.kind == "levels":
            levels.append(part[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, part) else part)
        elif feature.kind == "number" and (code := _SPECIAL.fullmatch(part)):
            special.append(_read_edge(code[1], feature))
        else:
            spans.append(_read_span(part, feature))
    if len(spans) > 1:
        raise InputError("A band can hold only one range. Give each a row of its own.")
    unseen = UNSEEN in marks and feature.kind == "levels"
    return Band(next(iter(spans), None), tuple(levels), tuple(special), MISSING in marks, unseen)


def read_pair(label: str, features: Iterable[Feature]) -> tuple[Band, ...]:
    sides = _split(label, AND)
    if len(sides) != 2:
        raise InputError(f'A pair\'s band needs two sides, as in "< 25 & north", or {OTHERWISE}.')
    return tuple(map(read_band, sides, features))


def unquoted_parts(label: str) -> list[str]:
    return [part for part in _split(label, ", ") if not re.fullmatch(_QUOTED, part)]


def is_range(label: str) -> bool:
    return any(pattern.fullmatch(label) for pattern in _SPANS[:3])


def _span_label(feature: Feature, start: float, end: float) -> str:
    if start == -inf:
        return ANY if end == inf else f"< {edge_label(feature, end)}"
    low = edge_label(feature, start)
    return f">= {low}" if end == inf else f"{low} to < {edge_label(feature, end)}"


def _level_label(level: str, in_pair: bool) -> str:
    """In quotes if it could be taken for several levels, or for one of the card's own words."""
    padded = f" {level} "
    is_plain = not (
        ", " in padded
        or (in_pair and AND in padded)
        or level.startswith('"')
        or level.lower() in (MISSING, UNSEEN)
    )
    return level if is_plain else '"' + level.replace('"', '""') + '"'


def _split(label: str, separator: str) -> list[str]:
    """At each separator that is outside a quoted level."""
    pattern = rf"(?:^|(?<=, )|(?<={AND})){_QUOTED}(?=, |{AND}|$)|(?P<cut>{separator})"
    if separator != AND:  # in a main, " & " is plain text, and so is a quote after it
        pattern = rf"(?:^|(?<=, )){_QUOTED}(?=, |$)|(?P<cut>, )"
    cuts = [found.span() for found in re.finditer(pattern, label) if found["cut"]]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(label)]
    parts = [label[start:end].strip() for start, end in zip(starts, ends, strict=True)]
    if not all(parts):
        raise InputError("The band is empty, or has an empty part.")
    return parts


def _read_span(text: str, feature: Feature) -> tuple[float, float]:
    if text.lower() == ANY:
        return -inf, inf
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _SPANS)), None)
    if found is None or text.startswith("<="):
        raise InputError(
            f"{quote(text)} is not a range. Write one as < 18, 18 to < 25 or >= 25, "
            "and a code as -7 (special)."
        )
    ends = {side: _read_edge(word, feature) for side, word in found.groupdict().items()}
    start, end = ends.get("start", -inf), ends.get("end", inf)
    if start >= end:
        raise InputError("The band ends where it starts, or before.")
    return start, end


def _read_edge(word: str, feature: Feature) -> float:
    """A spreadsheet leaves text alone, so a point is a decimal mark in any locale."""
    assert feature.kind != "levels" and feature.kind != "empty"
    column, notation = from_numpy(np.array([word], object)), Notation(None if "," in word else ".")
    try:
        [edge] = parse_quantity(column, feature.kind, notation, feature.name).values
    except InputError as error:
        advice = "as 2024-01-31" if feature.kind == "date" else "with a point, and no grouping"
        raise InputError(f"{quote(word)} can be read in two ways. Write it {advice}.") from error
    if not isfinite(edge):
        raise InputError(f"{quote(word)} is not a {feature.kind}.")
    return float(edge)
