"""DuckDB: the tables are constant lists, and the row travels through the stages as a struct."""

from collections.abc import Iterable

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


class DuckDB(Dialect):
    name = "DuckDB"

    def is_among(self, word: str, words: Iterable[str]) -> str:
        # A long IN list would become a join.
        return f"list_contains([{', '.join(map(self.text, words))}], {word})"

    def typed_number(self, column: str) -> list[tuple[str, str]]:
        return [(f"typeof({column}) <> 'VARCHAR'", f"CAST({column} AS DOUBLE)")]

    def text_number(self, column: str) -> str:
        return f"TRY_CAST({self.as_text(column)} AS DOUBLE)"

    def without_nan(self, number: str) -> str:
        return f"nullif({number}, CAST('NaN' AS DOUBLE))"

    def typed_date(self, column: str) -> list[tuple[str, str]]:
        return [
            (f"typeof({column}) = 'TIMESTAMP WITH TIME ZONE'", _epoch(column, "TIMESTAMPTZ")),
            (f"typeof({column}) <> 'VARCHAR'", _epoch(column, "TIMESTAMP")),
        ]

    def text_date(self, column: str) -> str:
        text = f"trim({self.as_text(column)})"
        return case(
            [
                (f"regexp_matches({text}, '{ENDS_IN_ZONE}')", _epoch(text, "TIMESTAMPTZ")),
                (f"{text} LIKE '____-%'", _epoch(text, "TIMESTAMP")),
            ]
        )

    def duration(self, column: str) -> str:
        return _epoch(column, "INTERVAL")

    def failure(self, message: str) -> str:
        return f"error({message})"

    def element(self, array: str, position: str) -> str:
        return f"{array}[{position} + 1]"

    def query(self, plan: Plan) -> str:
        first, *later = plan.stages
        tables, source = f"{plan.prefix}tables", first.name
        arrays = (f"CAST('{a.tolist()}' AS DOUBLE[]) AS {name}" for name, a in plan.arrays.items())
        read = ["struct_pack(*COLUMNS(*)) AS own_columns", *stage_columns(first)]
        queries = [
            (f"{tables} AS NOT MATERIALIZED", select(arrays)),
            (f"{source} AS", select(read, f"FROM {plan.table} AS {SOURCE}")),
        ]
        for stage in later:
            columns = ["own_columns", *stage_columns(stage)]
            rest = f"FROM {source}, {tables}" if stage.reads_arrays else f"FROM {source}"
            queries.append((f"{stage.name} AS", select(columns, rest)))
            source = stage.name
        last = plan.stages[-1]
        outputs = plan.outputs([f"{last.name}.{name}" for name in last.columns])
        final = select(["own_columns.*", *outputs], f"FROM {last.name}")
        return f"{with_clause(queries)}\n{final}"


def _epoch(value: str, kind: str) -> str:
    return f"epoch(CAST({value} AS {kind}))"
