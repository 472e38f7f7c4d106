"""Checking the names, and putting the query together."""

from collections.abc import Iterator, Sequence
from itertools import count

from glassformer.common.arguments import check_choice
from glassformer.common.errors import InputError
from glassformer.common.messages import quote, warn
from glassformer.export.calendar import require_known_clocks
from glassformer.export.far_knots import with_far_knots
from glassformer.export.sql.dialect import Dialect, Plan
from glassformer.export.sql.duckdb import DuckDB
from glassformer.export.sql.link import Linking
from glassformer.export.sql.postgresql import PostgreSQL
from glassformer.export.sql.scoring import Scoring
from glassformer.export.sql.spark import Spark
from glassformer.export.sql.sqlite import SQLite
from glassformer.export.tables_only import require_tables_only, side_tables
from glassformer.families.outputs import Output
from glassformer.model.model import AdditiveModel

DIALECTS = {"duckdb": DuckDB(), "sqlite": SQLite(), "postgresql": PostgreSQL(), "spark": Spark()}

_OTHER_NAMES = {"postgres": "postgresql", "sparksql": "spark", "spark_sql": "spark"}


def scoring_query(
    model: AdditiveModel,
    dialect: str,
    table: str | Sequence[str],
    scoring: type[Scoring] = Scoring,
    *,
    outputs: Sequence[Output] | None = None,
) -> str:
    """The outputs are the family's own unless others are given."""
    sql, parts = DIALECTS[dialect_name(dialect)], _table_parts(table)
    require_tables_only(model, "SQL")
    require_known_clocks(model, "SQL")
    model = with_far_knots(model)
    outputs = model.family.outputs if outputs is None else outputs
    names = _output_names(outputs, sql, _input_names(model, sql))
    prefix = "the_" if parts[-1].lower().startswith("model_") else "model_"
    scores = scoring(model, sql, prefix, side_tables(outputs))
    linking = Linking(model, outputs, sql, prefix)

    def columns(results: list[str]) -> list[str]:
        values = zip(linking.output_values(results), names, strict=True)
        return [f"{value} AS {sql.identifier(name)}" for value, name in values]

    stages = [*scores.stages(), *linking.stages]
    plan = Plan(".".join(map(sql.identifier, parts)), prefix, scores.arrays(), stages, columns)
    _check_width(plan, sql)
    return sql.query(plan)


def dialect_name(dialect: str) -> str:
    """Its key in `DIALECTS`."""
    if isinstance(dialect, str):
        dialect = _OTHER_NAMES.get(dialect.lower(), dialect.lower())
    check_choice("dialect", dialect, DIALECTS)
    return dialect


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
    read = [*schema.feature_columns, *schema.roles.at_predict.given().values()]
    names: dict[bytes, str] = {}
    for name in map(str, read):
        if (other := names.setdefault(sql.name_key(name), name)) != name:
            raise InputError(
                f"{sql.name} cannot tell the columns {quote(other)} and {quote(name)} apart. "
                "Rename one and fit again."
            )
    return names


def _output_names(outputs: Sequence[Output], sql: Dialect, inputs: dict[bytes, str]) -> list[str]:
    """SQL cannot rename one column of `*`, so it is an output that gives way."""
    names: dict[bytes, str] = {}
    for usual in (output.name for output in outputs):
        name = usual
        while sql.name_key(name) in inputs:
            name = f"output_{name}"
        if name != usual:
            warn(f"The model reads a column {quote(usual)}, so that output is named {quote(name)}.")
        if (twin := names.get(sql.name_key(name))) is not None:
            name = next(x for x in _numbered(name, sql) if sql.name_key(x) not in names | inputs)
            warn(
                f"{sql.name} cannot tell the output {quote(usual)} from {quote(twin)}, so it is "
                f"named {quote(name)}."
            )
        names[sql.name_key(name)] = name
    return list(names.values())


def _numbered(name: str, sql: Dialect) -> Iterator[str]:
    for ending in (f"_{k}" for k in count(2)):
        room = None if sql.longest_name is None else sql.longest_name - len(ending)
        yield name.encode(errors="replace")[:room].decode(errors="ignore") + ending


def _check_width(plan: Plan, sql: Dialect) -> None:
    width = max(len(plan.arrays), *(len(s.columns) + len(s.kept) for s in plan.stages))
    if width > sql.most_columns:
        raise InputError(
            f"This model needs {width:,} working columns, and {sql.name} allows "
            f"{sql.most_columns:,}. Use fewer features or pairs, DuckDB, or ONNX."
        )
