"""PostgreSQL: the tables are constant arrays, and the stages run in a lateral subquery."""

import numpy as np

from glassformer.export.sql.dialect import (
    ENDS_IN_ZONE,
    SOURCE,
    Dialect,
    Plan,
    case,
    select,
    stage_columns,
    with_clause,
)

_LONGEST_NAME = 63
_NUMBER = "^ *[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?|inf|infinity) *$"


class PostgreSQL(Dialect):
    """A cast that a column's type lacks is an error even in a branch that is never taken.

    So values go through text, which every type has, and which keeps a float exactly.
    """

    name = "PostgreSQL"
    most_columns = 1664

    def text(self, value: str) -> str:
        # An escape string means the same whatever `standard_conforming_strings` says.
        return (
            "E" + super().text(value.replace("\\", "\\\\"))
            if "\\" in value
            else super().text(value)
        )

    def name_key(self, name: str) -> bytes:
        return name.encode(errors="replace")[:_LONGEST_NAME]

    def typed_number(self, column: str) -> list[tuple[str, str]]:
        return [
            (
                _has_type(column, "float8", "int2", "int4", "int8", "numeric"),
                f"{column}::text::float8",
            ),
            (_has_type(column, "float4"), f"{column}::text::float4::float8"),
        ]

    def text_number(self, column: str) -> str:
        return case([(f"{column}::text ~* '{_NUMBER}'", f"{column}::text::float8")])

    def without_nan(self, number: str) -> str:
        return f"nullif({number}, 'NaN'::float8)"

    def typed_date(self, column: str) -> list[tuple[str, str]]:
        return [
            (_has_type(column, "timestamptz"), _epoch(column, "timestamptz")),
            (_has_type(column, "date", "timestamp"), _epoch(column, "timestamp")),
        ]

    def text_date(self, column: str) -> str:
        text = f"trim({column}::text)"
        zoned = [(f"{text} ~ '{ENDS_IN_ZONE}'", _epoch(column, "timestamptz"))]
        return case([(f"{text} LIKE '____-%'", case(zoned, _epoch(column, "timestamp")))])

    def duration(self, column: str) -> str:
        return _epoch(column, "interval")

    def failure(self, message: str) -> str:
        return f"({message})::float8"

    def knots_reached(self, value: str, knots: np.ndarray, array: str) -> str:
        return f"greatest(width_bucket({value}, {array}) - 1, 0)"

    def flushed(self, fraction: str) -> str:
        return f"(1 + {fraction}) - 1"

    def element(self, array: str, position: str) -> str:
        return f"{array}[{position} + 1]"

    def query(self, plan: Plan) -> str:
        tables = f"{plan.prefix}tables"
        arrays = (f"{_array(values)} AS {name}" for name, values in plan.arrays.items())
        queries = [(f"{tables} AS NOT MATERIALIZED", select(arrays))]
        source = ""
        for stage in plan.stages:
            # OFFSET stops the planner from pasting each column's expression into every use of it.
            queries.append((f"{stage.name} AS", select(stage_columns(stage), f"{source}OFFSET 0")))
            source = f"FROM {stage.name}, {tables} "
        last = plan.stages[-1]
        outputs = plan.outputs([f"scored.{name}" for name in last.columns])
        scored = f"(\n{with_clause(queries)}\nSELECT * FROM {last.name}\n) AS scored"
        rest = f"FROM {plan.table} AS {SOURCE} CROSS JOIN LATERAL {scored}"
        return select([f"{SOURCE}.*", *outputs], rest)


def _has_type(column: str, *types: str) -> str:
    return f"pg_typeof({column}) = ANY ('{{{','.join(types)}}}'::regtype[])"


def _epoch(column: str, kind: str) -> str:
    return f"extract(epoch FROM {column}::text::{kind})::float8"


def _array(values: np.ndarray) -> str:
    return f"'{{{', '.join(map(repr, values.tolist()))}}}'::float8[]"
