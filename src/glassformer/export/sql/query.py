"""Checking the names, and putting the query together."""

from collections.abc import Sequence

from glassformer.common.arguments import check_choice
from glassformer.common.errors import InputError
from glassformer.common.messages import quote, warn
from glassformer.export.sql.dialect import Dialect, Plan
from glassformer.export.sql.duckdb import DuckDB
from glassformer.export.sql.link import Linking
from glassformer.export.sql.postgresql import PostgreSQL
from glassformer.export.sql.scoring import Scoring
from glassformer.export.sql.sqlite import SQLite
from glassformer.export.tables_only import require_tables_only
from glassformer.model.model import AdditiveModel

_DIALECTS = {"duckdb": DuckDB(), "sqlite": SQLite(), "postgresql": PostgreSQL()}


def scoring_query(model: AdditiveModel, dialect: str, table: str | Sequence[str]) -> str:
    sql, parts = _find_dialect(dialect), _table_parts(table)
    require_tables_only(model, "SQL")
    names = _output_names(model, sql, _input_names(model, sql))
    prefix = "the_" if parts[-1].lower().startswith("model_") else "model_"

    scoring, linking = Scoring(model, sql, prefix), Linking(model, sql, prefix)

    def outputs(results: list[str]) -> list[str]:
        values = zip(linking.output_values(results), names, strict=True)
        return [f"{value} AS {sql.identifier(name)}" for value, name in values]

    stages = [*scoring.stages(), *linking.stages]
    plan = Plan(".".join(map(sql.identifier, parts)), prefix, scoring.arrays(), stages, outputs)
    _check_width(plan, sql)
    return sql.query(plan)


def _find_dialect(dialect: str) -> Dialect:
    if isinstance(dialect, str):
        dialect = "postgresql" if dialect.lower() == "postgres" else dialect.lower()
    check_choice("dialect", dialect, _DIALECTS)
    return _DIALECTS[dialect]


def _table_parts(table: str | Sequence[str]) -> list[str]:
    parts = table.split(".") if isinstance(table, str) else table
    is_list = isinstance(parts, tuple | list) and 1 <= len(parts) <= 3
    if not is_list or not all(isinstance(part, str) and part for part in parts):
        raise InputError(
            f'`table` must be a name, such as "policies" or "pricing.policies", not {quote(table)}.'
        )
    return list(parts)


def _input_names(model: AdditiveModel, sql: Dialect) -> dict[bytes, str]:
    """The columns that the query reads, by what the engine makes of their names."""
    schema = model.schema
    read = [*(f.name for f in schema.features), *schema.roles.at_predict.given().values()]
    names: dict[bytes, str] = {}
    for name in map(str, read):
        if (other := names.setdefault(sql.name_key(name), name)) != name:
            raise InputError(
                f"{sql.name} cannot tell the columns {quote(other)} and {quote(name)} apart. "
                "Rename one and fit again."
            )
    return names


def _output_names(model: AdditiveModel, sql: Dialect, inputs: dict[bytes, str]) -> list[str]:
    """SQL cannot rename one column of `*`, so it is an output that gives way."""
    names = []
    for usual in (output.name for output in model.family.outputs):
        name = usual
        while sql.name_key(name) in inputs:
            name = f"output_{name}"
        if name != usual:
            warn(f"The model reads a column {quote(usual)}, so that output is named {quote(name)}.")
        names.append(name)
    return names


def _check_width(plan: Plan, sql: Dialect) -> None:
    width = max(len(plan.arrays), *(len(s.columns) + len(s.kept) for s in plan.stages))
    if width > sql.most_columns:
        raise InputError(
            f"This model needs {width:,} working columns, and {sql.name} allows "
            f"{sql.most_columns:,}. Use fewer features or pairs, DuckDB, or ONNX."
        )
