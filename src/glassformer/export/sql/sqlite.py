"""SQLite: the tables are materialised lists of values, and the stages run in a subquery."""

from collections.abc import Sequence
from fractions import Fraction
from math import ulp

import numpy as np

from glassformer.export.sql.dialect import (
    SOURCE,
    Dialect,
    Plan,
    case,
    select,
    stage_columns,
    with_clause,
)

_MOST_ARGUMENTS = 100


class SQLite(Dialect):
    name = "SQLite"
    most_columns = 2000
    character = "char"

    def number(self, value: float) -> str:
        # SQLite can misread digits that lie almost halfway between two floats.
        shortest = super().number(value)
        error = abs(Fraction(shortest) - Fraction(value)) / Fraction(ulp(value))
        return shortest if error < 0.48 else f"{value:.17e}"

    def truth(self, value: bool) -> str:
        return str(int(value))  # TRUE would be taken for a column of that name

    def greatest(self, values: Sequence[str]) -> str:
        if len(values) > _MOST_ARGUMENTS:
            values = [self.greatest(values[:_MOST_ARGUMENTS]), *values[_MOST_ARGUMENTS:]]
            return self.greatest(values)
        return f"max({', '.join(values)})"

    def typed_number(self, column: str) -> list[tuple[str, str]]:
        return [(f"typeof({column}) IN ('integer', 'real')", f"CAST({column} AS REAL)")]

    def text_number(self, column: str) -> str:
        # A cast alone turns any text into 0. The comparison converts only text that is a number.
        return case([(f"CAST({column} AS NUMERIC) = {column}", f"CAST({column} AS REAL)")])

    def without_nan(self, number: str) -> str:
        return number  # it is stored as NULL

    def typed_date(self, column: str) -> list[tuple[str, str]]:
        return []

    def text_date(self, column: str) -> str:
        # The date functions round to milliseconds, so the fraction of a second is read apart.
        text = f"trim({column})"
        whole = f"substr({text}, 1, 19) || ltrim(substr({text}, 20), '.0123456789')"
        part = case([(f"substr({text}, 20, 1) = '.'", f"CAST(substr({text}, 20) AS REAL)")], "0e0")
        return case(
            [
                (f"{text} LIKE '____-__-__%.%'", f"strftime('%s', {whole}) + {part}"),
                (f"{text} LIKE '____-__-__%'", f"strftime('%s', {text}) + 0e0"),
            ]
        )

    def duration(self, column: str) -> str:
        return self.text_number(column)

    def failure(self, message: str) -> str:
        return f"json_extract('0', {message})"  # the error for a bad path quotes it

    def element(self, array: str, position: str) -> str:
        return f"(SELECT number FROM {array} WHERE position = {position})"

    def query(self, plan: Plan) -> str:
        arrays = [
            (f"{name}(position, number) AS MATERIALIZED", _values(values))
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
            packed = subquery(_as_json(results))
            table += f" CROSS JOIN json_each({packed}) AS scored"
            unpacked = [f"json_extract(scored.value, '$[{k}]')" for k in range(len(results))]
            outputs = plan.outputs(unpacked)
        return f"{with_clause(arrays)}\n{select([f'{SOURCE}.*', *outputs], table)}"


def _values(values: np.ndarray) -> str:
    return "VALUES " + ", ".join(f"({k}, {x!r})" for k, x in enumerate(values.tolist()))


def _as_json(numbers: Sequence[str]) -> str:
    """A list that holds one list. `json_array` would round them, and takes only so many."""
    listed = " || ',' || ".join(f"quote({number})" for number in numbers)
    return f"lower('[[' || {listed} || ']]')"
