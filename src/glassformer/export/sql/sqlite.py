"""SQLite: the tables are materialised lists, and the stages run in a subquery."""

import json
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from math import ulp

import numpy as np

from glassformer.export.spellings import WHITE_SPACE
from glassformer.export.sql.dialect import (
    DIGITS,
    SOURCE,
    Branches,
    Dialect,
    Dictionary,
    Plan,
    at_colons,
    by_code,
    case,
    quoted,
    select,
    stage_columns,
    with_clause,
    without_nul,
)

_MOST_ARGUMENTS = 100
_IN_A_ROW = 16  # a JSON list is read from its start, so a long one is cut into rows
_TRIMS = {"BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}


class SQLite(Dialect):
    name = "SQLite"
    most_columns = 2000
    float_type = "REAL"
    holds_seconds = True

    def number(self, value: float) -> str:
        # SQLite can misread digits that lie almost halfway between two floats.
        shortest = super().number(value)
        error = abs(Fraction(shortest) - Fraction(value)) / Fraction(ulp(value))
        return shortest if error < 0.48 else f"{value:.17e}"

    def text(self, value: str) -> str:
        pieces = at_colons(value)
        return f"({' || '.join(map(quoted, pieces))})" if len(pieces) > 1 else quoted(value)

    def truth(self, value: bool) -> str:
        return str(int(value))  # TRUE would be taken for a column of that name

    def typed_number(self, column: str) -> Branches:
        return [(f"typeof({column}) IN ('integer', 'real')", self.as_float(column))]

    def typed_duration(self, column: str) -> Branches:
        return self.typed_number(column)

    def as_text(self, column: str) -> str:
        # A cast would keep only 15 digits of a real, and would keep the column's collation.
        return case([(f"typeof({column}) = 'real'", f"quote({column})")], f"{column} || ''")

    def whole_text(self, number: str) -> str:
        return f"CAST({number} AS integer) || ''"

    def text_number(self, text: str) -> str:
        return case([(_is_number(text), self.as_float(text))])

    def stripped(self, text: str) -> str:
        return f"trim({text}, char({', '.join(str(ord(space)) for space in WHITE_SPACE)}))"

    def trimmed(self, text: str, characters: str, side: str = "BOTH") -> str:
        return f"{_TRIMS[side]}({text}, {self.text(characters)})"

    def shape(self, text: str) -> str:
        return self.replaced(text, dict.fromkeys(DIGITS[:-1], "9"))

    def squeezed(self, text: str) -> str:
        marked = f"replace({text}, ' ', ' ' || char(1))"
        return f"replace(replace({marked}, char(1) || ' ', ''), ' ' || char(1), ' ')"

    def _look_up_in_index(self, dictionary: Dictionary, key: str) -> str:
        without_nul("".join(dictionary))
        listed = _listed(self.text(json.dumps(dictionary, ensure_ascii=False)))
        found = f"SELECT value FROM words WHERE key = {key}"
        return f"(WITH words AS MATERIALIZED ({listed}) {found})"

    def _is_printable_ascii(self, text: str) -> str:
        return f"{text} NOT GLOB '*[^ -~]*'"

    def _by_character(self, text: str, characters: Mapping[str, str]) -> str:
        written = self.text(json.dumps(by_code(characters), ensure_ascii=False))
        each = f"coalesce(json_extract({written}, '$.' || unicode(rest)), substr(rest, 1, 1))"
        step = f"SELECT done || {each}, substr(rest, 2) FROM letters WHERE rest <> ''"
        walk = f"letters(done, rest) AS (SELECT '', {text} UNION ALL {step})"
        return f"(WITH RECURSIVE {walk} SELECT done FROM letters WHERE rest = '')"

    def without_nan(self, number: str) -> str:
        return number  # it is stored as NULL

    def greatest(self, values: Sequence[str]) -> str:
        if len(values) > _MOST_ARGUMENTS:
            values = [self.greatest(values[:_MOST_ARGUMENTS]), *values[_MOST_ARGUMENTS:]]
            return self.greatest(values)
        return f"max({', '.join(values)})"

    def least(self, values: Sequence[str]) -> str:
        return f"min({', '.join(values)})"

    def element(self, array: str, position: str) -> str:
        return f"(SELECT value FROM {array} WHERE key = {position})"

    def each_score(
        self, intercepts: np.ndarray, score: Callable[[str, str], str]
    ) -> tuple[str, list[str]]:
        # Each mention of an array builds an index of its own, so K columns would cost K squared.
        classes = f"json_each('{intercepts.tolist()}') AS class"
        gap = case([(f"class.key % {_IN_A_ROW} = 0", "'],['")], "','")
        listed = f"group_concat(quote({score('class.value', 'class.key')}), {gap})"
        packed = f"(SELECT lower('[[' || {listed} || ']]') FROM {classes})"
        return packed, _unpacked("scores", len(intercepts))

    def failure(self, message: str) -> str:
        return f"json_extract('0', {message})"  # the error for a bad path quotes it

    def query(self, plan: Plan) -> str:
        arrays = [
            (f"{name} AS MATERIALIZED", _listed(f"'{values.tolist()}'"))
            for name, values in plan.arrays.items()
        ]
        stages, source = [], ""
        for stage in plan.stages:
            # OFFSET stops the planner from pasting each column's expression into every use of it.
            rest = f"{source}LIMIT 1 OFFSET 0"
            stages.append((f"{stage.name} AS", select(stage_columns(stage), rest)))
            source = f"FROM {stage.name} "
        results, table = list(plan.stages[-1].columns), f"FROM {plan.table} AS {SOURCE}"

        def subquery(value: str) -> str:
            return f"(\n{with_clause(stages)}\nSELECT {value} {source.strip()}\n)"

        if len(results) == 1:
            outputs = plan.outputs([subquery(results[0])])
        else:
            # There is no LATERAL, but a table-valued function can read the row beside it.
            # Its `json` is handed back as it is, whereas `value` is written anew at each mention.
            table += f" CROSS JOIN json_each({subquery(_packed(results))}) AS scored"
            outputs = plan.outputs(_unpacked("scored.json", len(results), "$[0]"))
        return f"{with_clause(arrays)}\n{select([f'{SOURCE}.*', *outputs], table)}"


def _is_number(value: str) -> str:
    """A cast alone turns any text into 0. The comparison converts only text that is a number."""
    return f"CAST({value} AS NUMERIC) = {value}"


def _listed(written: str) -> str:
    return f"SELECT key, value FROM json_each({written})"


def _packed(numbers: Sequence[str]) -> str:
    """A list that holds one list of rows. `json_array` would round them, and takes only so many."""
    parts, gap = [f"quote({number})" for number in numbers], ","
    while len(parts) > 1:
        groups = (parts[k : k + _IN_A_ROW] for k in range(0, len(parts), _IN_A_ROW))
        parts, gap = ["(" + f" || '{gap}' || ".join(group) + ")" for group in groups], "],["
    return f"lower('[[[' || {parts[0]} || ']]]')"


def _unpacked(listed: str, count: int, path: str = "$") -> list[str]:
    places = (divmod(k, _IN_A_ROW) for k in range(count))
    return [f"json_extract({listed}, '{path}[{row}][{k}]')" for row, k in places]
