"""The graph's inputs: one a column, read into the numbers that a schema gives."""

from collections.abc import Collection, Iterable

import numpy as np

from glassformer.common.messages import quote
from glassformer.data.frames.columns import cell_text
from glassformer.data.frames.names import Name
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.coordinates import TURN, Degrees
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.data.spelling.float32 import twins
from glassformer.data.spelling.levels import UNSEEN, Level
from glassformer.export.calendar import SECONDS, part_formula
from glassformer.export.doubts import largest_fraction
from glassformer.export.onnx.graph import Graph, Value
from glassformer.export.onnx.link import compute
from glassformer.export.onnx.tables import last_reached, snapped
from glassformer.export.onnx.words import IN_DOUBT, level_entry
from glassformer.export.spellings import (
    LARGEST_EXACT_INTEGER,
    LevelSpellings,
    known_words,
    missing_codes,
    numbers_among,
    own_levels,
    read_cells,
)

_FORMS = {
    "number": "a number, or NaN",
    "date": "seconds since 1970-01-01 UTC, or NaN",
    "duration": "seconds, or NaN",
    "levels": "a code, with 1 for true and 0 for false, or NaN",
    "empty": "ignored, since it was empty at fit",
    "text": "a level, or the empty string",
}


def input_names(schema: Schema, outputs: Collection[str]) -> dict[Name, str]:
    """Each input bears its column's name, unless that is an output's or cannot be one."""
    roles = schema.roles.at_predict.given().values()
    columns = dict.fromkeys([*schema.feature_columns, *roles])
    taken = {"", *outputs}
    own = {column: str(column) for column in columns if legal_name(column) == str(column)}
    names = {column: name for column, name in own.items() if name not in taken}
    taken |= set(names.values())
    for column in (column for column in columns if column not in names):
        name = legal_name(column)
        while name in taken:
            name += " (input)"
        names[column] = name
        taken.add(name)
    return names


def legal_name(name: object) -> str:
    """Runtimes take names as UTF-8 strings that end at a NUL."""
    return cell_text(str(name)).replace("\0", "?")


class Columns:
    def __init__(self, graph: Graph, schema: Schema, names: dict[Name, str]) -> None:
        self._graph, self._names, self._schema = graph, names, schema
        self._inputs: dict[Name, Value] = {}
        self.doubts: list[Value] = []
        """(rows, 1) marks of the cells, among those read, that must give no score."""

    def feature(self, feature: Feature) -> Value:
        """(rows, 1) quantities or level codes, with NaN for missing."""
        if feature.transform is not None:
            return compute(part_formula(feature.transform), {SECONDS: self.feature(feature.origin)})
        if feature.kind == "levels":
            levels = own_levels(feature)
            is_numeric = bool(levels) and all(map(_is_exact_number, levels))
            return self._numeric_levels(feature) if is_numeric else self._text_levels(feature)
        if feature.kind == "number":
            column = snapped(self.number(feature.column), [twins(feature.special)])
            if (largest := largest_fraction(feature)) is not None:
                self.doubts.append(_is_too_large(column, largest, feature.special))
        else:
            column = self._input(feature.column, feature.kind)
        if feature.degrees is not None:
            return self._coordinate(column, feature.degrees, feature.special)
        if feature.period is not None:
            return _within_period(column, feature.period, feature.special)
        return column * np.nan if feature.kind == "empty" else column

    def number(self, name: Name) -> Value:
        markers = dict.fromkeys(missing_codes(self._schema), np.nan)
        return snapped(self._input(name, "number"), [markers])

    def _coordinate(self, column: Value, degrees: Degrees, special: Iterable[float]) -> Value:
        (low, high), west = degrees.limits, degrees.west
        # A special code is put where it is neither in doubt nor turned.
        inside = float(np.clip(0.0 if west is None else west + TURN / 2, low, high))
        plain = snapped(column, [dict.fromkeys(special, inside)])
        self.doubts.append(plain.op("Less", low).op("Or", plain.op("Greater", high)))
        if west is None:
            return column
        column = plain.op("Less", west).where(column + TURN, column)
        return plain.op("Greater", west + TURN).where(column - TURN, column)

    def _numeric_levels(self, feature: Feature) -> Value:
        keys = np.array(numbers_among(self._schema, feature))
        column, graph = self._input(feature.column, "levels"), self._graph
        index = last_reached(column, [keys])
        is_known = column.op("Equal", graph.op("Gather", keys, index))
        other = column.op("IsNaN").where(np.nan, float(UNSEEN))
        codes = read_cells(self._schema, feature, keys)
        return is_known.where(graph.op("Gather", codes, index), other)

    def _text_levels(self, feature: Feature) -> Value:
        axis, text = Axis.of(feature, np.empty(0)), self._input(feature.column, "text")
        known = LevelSpellings.of(self._schema, feature, axis)
        entry = level_entry(text, known_words(self._schema, feature, axis), known, axis.unseen)
        self.doubts.append(entry.op("Equal", IN_DOUBT))
        return self._graph.op("Gather", [*range(axis.missing), np.nan, UNSEEN], entry)

    def _input(self, name: Name, form: str) -> Value:
        if name not in self._inputs:
            dtype, note = object if form == "text" else np.float64, f"{quote(name)}: {_FORMS[form]}"
            column = self._graph.input(self._names[name], dtype, ["rows"], note)
            self._inputs[name] = column.unsqueeze(1)
        return self._inputs[name]


def _is_too_large(column: Value, largest: float, special: Iterable[float]) -> Value:
    size = snapped(column, [dict.fromkeys([*special, -np.inf, np.inf], 0.0)]).op("Abs")
    return size.op("Greater", float(largest))


def _within_period(column: Value, period: float, special: Iterable[float]) -> Value:
    turned = column.op("Mod", float(period), fmod=1)
    turned = turned.op("Less", 0.0).where(turned + float(period), turned)
    turned = turned.op("Equal", float(period)).where(0.0, turned)
    for code in special:
        turned = column.op("Equal", float(code)).where(column, turned)
    return turned


def _is_exact_number(level: Level) -> bool:
    return not isinstance(level, str) and abs(level) <= LARGEST_EXACT_INTEGER
