"""The card's line that each value falls in. Gaps and overlaps are refused."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise, product
from math import inf

import numpy as np

from glassformer.cards.labels import (
    AND,
    MISSING,
    OTHERWISE,
    UNSEEN,
    Band,
    edge_label,
    pair_label,
    read_band,
    read_pair,
)
from glassformer.cards.printed import Line, Printed
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, quote
from glassformer.data.frames.columns import Notation, as_text, cell_text, from_numpy
from glassformer.data.frames.tally import Said
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.entries import read_values
from glassformer.data.schema.feature import Feature
from glassformer.data.spelling.levels import Level, find_levels

_NO_ROW = -1


class _CardFeature(Feature):
    """Its warnings name the card's row, where a model's say that the term scores 0."""

    def _say_missing(self, count: int) -> str:
        return (
            f"Column {quote(self.name)} is missing in {counted(count, 'row')}, "
            f"and never was at fit. The card's row {MISSING} applies."
        )

    def _say_unseen(self, words: list[str], is_complete: bool) -> Said:
        count = ("" if is_complete else "over ") + counted(len(words), "level")
        message = f"Column {quote(self.name)} has {count} that the card does not list."
        return f"{message} Its row {UNSEEN} applies.", f"Found: {listing(words)}."


@dataclass(frozen=True, eq=False)
class TermBinning:
    """One term: its features' positions and axes, and the card's line for each entry or cell."""

    name: str
    positions: tuple[int, ...]
    axes: tuple[Axis, ...]
    line: np.ndarray
    labels: dict[int, str]
    """Each line's band, as the card would print it."""

    def lines_of(self, values: np.ndarray) -> np.ndarray:
        """The card's line for each row of (rows, features) values."""
        sides = zip(self.positions, self.axes, strict=True)
        return self.line[tuple(axis.locate(values[:, j])[0] for j, axis in sides)]


def bin_terms(printed: Printed) -> tuple[list[Feature], list[TermBinning]]:
    """The features, and the mains followed by the pairs."""
    features, pairs = [], []
    mains: list[TermBinning] = []
    by_term = {name: {k: printed.lines[k] for k in at} for name, at in printed.by_term().items()}
    for name, lines in by_term.items():
        if name in printed.holds:
            feature, binning = _main(name, len(mains), printed.holds[name], lines)
            features.append(feature)
            mains.append(binning)
    for name, lines in by_term.items():
        if name not in printed.holds:
            pairs.append(_pair(name, [main.name for main in mains], features, lines))
    return features, mains + pairs


def _main(
    name: str, position: int, holds: Feature, lines: dict[int, Line]
) -> tuple[Feature, TermBinning]:
    bands = {}
    for k, line in lines.items():
        with line.blamed():
            bands[k] = read_band(line.band, holds)
    special = tuple(sorted({code for band in bands.values() for code in band.special}))
    levels = holds.levels or _typed([word for band in bands.values() for word in band.levels])
    if holds.kind == "levels" and not levels:
        raise InputError(f"The term {quote(name)} lists no level.")
    is_known = any(band.missing and lines[k].weight != 0 for k, band in bands.items())
    feature = _CardFeature(**{field.name: getattr(holds, field.name) for field in fields(holds)})
    feature = replace(feature, levels=levels, special=special, has_missing=is_known)
    axis, line_of = _lay_out(feature, bands, lines)
    if axis.n_levels == 0:
        line_of[axis.unseen] = line_of[axis.missing]  # a number cannot be unseen
    if len(lacking := np.flatnonzero(line_of == _NO_ROW)):
        words = [*map(cell_text, levels), *[""] * (axis.missing - len(levels)), MISSING, UNSEEN]
        raise InputError(
            f"The term {quote(name)} has no row for {words[lacking[0]]}. "
            "Add one, or add that to a band after a comma and a space."
        )
    labels = {k: band.label(feature) for k, band in bands.items()}
    return feature, TermBinning(name, (position,), (axis,), line_of, labels)


def _typed(words: list[str]) -> tuple[Level, ...]:
    """As a fit would hold them: numbers or booleans if they all are."""
    if not words:
        return ()
    levels, codes = find_levels(as_text(from_numpy(np.array(words, object))), Notation())
    return tuple(levels if (codes >= 0).all() else sorted(set(words)))


def _lay_out(
    feature: Feature, bands: dict[int, Band], lines: dict[int, Line]
) -> tuple[Axis, np.ndarray]:
    """The axis, and for each of its entries the key of the band that holds it, if any does."""
    spans = sorted((band.span, k) for k, band in bands.items() if band.span)
    knots = np.empty(0) if feature.kind == "levels" else _knots(feature, spans, lines)
    axis = Axis(knots, len(feature.levels), feature.special, steps=len(knots) > 0)
    line_of = np.full(axis.size, _NO_ROW)
    line_of[: len(spans)] = [k for _, k in spans]
    code_of = {cell_text(level): code for code, level in enumerate(feature.levels)}
    for k, band in bands.items():
        held = [(_code(word, code_of, feature, lines[k]), quote(word)) for word in band.levels]
        for code in band.special:
            if code not in axis.special:
                raise lines[k].refusal(f"{quote(feature.name)} has no row for this special code.")
            held.append((axis.n_ordinary + axis.special.index(code), cell_text(code)))
        held += [(axis.missing, MISSING)] * band.missing + [(axis.unseen, UNSEEN)] * band.unseen
        for entry, word in held:
            if line_of[entry] != _NO_ROW:
                first = lines[line_of[entry]]
                raise lines[k].refusal(f"{word} is repeated. {first.name} has it already.")
            line_of[entry] = k
    return axis, line_of


def _code(word: str, code_of: dict[str, int], feature: Feature, line: Line) -> int:
    code = code_of[word] if word in code_of else read_values(feature, [word])[0]
    if not code >= 0:
        raise line.refusal(f"{quote(word)} is not a level of {quote(feature.name)}.")
    return int(code)


def _knots(
    feature: Feature, spans: Sequence[tuple[tuple[float, float], int]], lines: dict[int, Line]
) -> np.ndarray:
    if not spans:
        raise InputError(f"The term {quote(feature.name)} has no band that is a range.")
    ((lowest, _), first), ((_, highest), last) = spans[0], spans[-1]
    for ((_, end), before), ((start, _), after) in pairwise(spans):
        if start < end:
            raise lines[after].refusal(f"It overlaps another band. {lines[before].name} is that.")
        if start > end:
            gap = Band((end, start)).label(feature)
            raise lines[after].refusal(
                f"There is a gap before it: no band holds {gap}. {lines[before].name} ends there."
            )
    if lowest > -inf:
        raise lines[first].refusal(
            f"There is a gap below {edge_label(feature, lowest)}. "
            "The lowest band must start with <."
        )
    if highest < inf:
        raise lines[last].refusal(
            f"There is a gap from {edge_label(feature, highest)} up. "
            "The highest band must start with >=."
        )
    starts = [start for (start, _), _ in spans[1:]]
    # The first step holds everything below the second, wherever its own knot lies.
    second = starts[0] if starts else 1.0
    below = second - (86_400 if feature.kind == "date" else max(1.0, abs(second) / 10))
    return np.array([below, *starts])


def _pair(
    name: str, mains: list[str], all_features: list[Feature], lines: dict[int, Line]
) -> TermBinning:
    positions = _pair_positions(name, mains, next(iter(lines.values())))
    features = [all_features[j] for j in positions]
    cells: dict[tuple, int] = {}  # the line for whatever is left has no sides
    for k, line in lines.items():
        with line.blamed():
            sides = () if line.band.lower() == OTHERWISE else read_pair(line.band, features)
        if cells.setdefault(sides, k) != k:
            raise line.refusal(f"It is repeated. {lines[cells[sides]].name} has it already.")
    labels = {k: pair_label(sides, features) if sides else OTHERWISE for sides, k in cells.items()}
    otherwise = cells.pop((), _NO_ROW)
    axes, bands = [], []
    for side, feature in enumerate(features):
        first_lines = {sides[side]: k for sides, k in reversed(cells.items())}
        own = {k: band for band, k in sorted(first_lines.items(), key=lambda item: item[1])}
        axis, line_of = _lay_out(feature, own, lines)
        axes.append(axis)
        bands.append([own.get(k) for k in line_of.tolist()])
    for sides in product(*(dict.fromkeys(filter(None, each)) for each in bands)):
        if sides not in cells:
            raise InputError(
                f"The term {quote(name)} has no row for {pair_label(sides, features)}."
            )
    line_of = np.array([[cells.get((a, b), otherwise) for b in bands[1]] for a in bands[0]])
    if (line_of == _NO_ROW).any():
        raise InputError(f"The term {quote(name)} needs a row {OTHERWISE}, for the other values.")
    return TermBinning(name, positions, tuple(axes), line_of, labels)


def _pair_positions(name: str, mains: list[str], line: Line) -> tuple[int, int]:
    for (i, first), (j, second) in product(enumerate(mains), repeat=2):
        if i != j and f"{first}{AND}{second}" == name.removesuffix(" (pair)"):
            return i, j
    raise line.refusal("Each feature of a pair needs rows of its own too.")
