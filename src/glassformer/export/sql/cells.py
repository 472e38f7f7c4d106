"""SQL that reads a raw column as a schema does."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from glassformer.data.frames.names import Name
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.export.spellings import level_numbers, level_words, missing_codes, missing_words
from glassformer.export.sql.dialect import SOURCE, Dialect, case

_Key = TypeVar("_Key")


@dataclass(frozen=True)
class Reader:
    sql: Dialect
    schema: Schema

    def column(self, name: Name) -> str:
        return f"{SOURCE}.{self.sql.identifier(str(name))}"

    def quantity(self, feature: Feature) -> str:
        """A float, with NULL for missing. Dates and durations are seconds."""
        sql, column = self.sql, self.column(feature.name)
        if feature.kind == "duration":
            return case([self._missing(column)], self._or_fail(sql.duration(column), feature))
        if feature.kind == "date":
            branches = [*sql.typed_date(column), self._missing(column)]
            return case(branches, self._or_fail(sql.text_date(column), feature))
        truths = [
            (sql.is_among(self._lower(column), words), sql.number(value))
            for value, words in enumerate([("false", "no"), ("true", "yes")])
        ]
        branches = [*sql.typed_number(column), self._missing(column), *truths]
        number = sql.without_nan(case(branches, self._or_fail(sql.text_number(column), feature)))
        for code in missing_codes(self.schema):
            number = f"nullif({number}, {sql.number(code)})"
        return number

    def level_cells(self, feature: Feature, axis: Axis, name: str) -> dict[str, str]:
        """The columns that `level_entry` reads."""
        column = self.column(feature.name)
        cells = {name: self.sql.word(column)}
        if level_numbers(self.schema, feature, axis):
            cells[f"{name}_number"] = self.sql.text_number(column)
        return cells

    def level_entry(self, feature: Feature, axis: Axis, name: str) -> str:
        sql = self.sql
        numbers = [
            (f"{name}_number IN ({', '.join(map(sql.number, group))})", str(entry))
            for entry, group in _by_entry(level_numbers(self.schema, feature, axis)).items()
        ]
        words = [
            (f"{name} IN ({', '.join(map(sql.text, group))})", str(entry))
            for entry, group in _by_entry(level_words(self.schema, feature, axis)).items()
        ]
        is_marker = sql.is_among(f"lower({name})", missing_words(self.schema, feature))
        missing = f"{name} IS NULL OR {is_marker}", str(axis.missing)
        return case([*numbers, *words, missing], str(axis.unseen))

    def _lower(self, column: str) -> str:
        return f"lower(trim({self.sql.as_text(column)}))"

    def _missing(self, column: str) -> tuple[str, str]:
        is_marker = self.sql.is_among(self._lower(column), missing_words(self.schema))
        return f"{column} IS NULL OR {is_marker}", "NULL"

    def _or_fail(self, value: str, feature: Feature) -> str:
        if feature.has_stray_text:
            return value
        sql = self.sql
        message = sql.text(f"Column {feature.name} should hold {feature.kind}s, but has: ")
        cell = sql.as_text(self.column(feature.name))
        return f"coalesce({value}, {sql.failure(f'{message} || {cell}')})"


def _by_entry(entries: Mapping[_Key, int]) -> dict[int, list[_Key]]:
    groups = defaultdict(list)
    for key, entry in entries.items():
        groups[entry].append(key)
    return groups
