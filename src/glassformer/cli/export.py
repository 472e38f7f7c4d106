"""glassformer export"""

from pathlib import Path
from typing import Literal

from glassformer.cli.console import say
from glassformer.cli.outputs import check_output
from glassformer.common.errors import InputError

_FORMATS = ("sql", "onnx", "xlsx")


def export(
    model: Path,
    /,
    *,
    out: Path,
    format: Literal["sql", "onnx", "xlsx"] | None = None,
    dialect: str | None = None,
    table: str | None = None,
) -> None:
    """Write a model as SQL, ONNX or an Excel workbook.

    Args:
        model: A model file that fit saved. For sql and xlsx it must have no remainder.
        out: The file to write.
        format: The default is the suffix of --out.
        dialect: For SQL: duckdb (the default), sqlite or postgresql.
        table: For SQL: the table to score, as name or schema.name. The default is data.
    """
    from glassformer import load
    from glassformer.storage.atomic import replacing

    chosen = _choose_format(format, out)
    if chosen != "sql" and (dialect, table) != (None, None):
        raise InputError(f"--dialect and --table are for SQL, and the format is {chosen}.")
    check_output(out, model)
    fitted = load(model)
    if chosen == "sql":
        query = fitted.to_sql(
            "duckdb" if dialect is None else dialect, "data" if table is None else table
        )
        with replacing(out) as temporary:
            temporary.write_text(query + "\n", encoding="utf-8", newline="")
    elif chosen == "xlsx":
        fitted.to_excel(out)
    else:
        fitted.to_onnx(out)
    say(f"Wrote {out}")


def _choose_format(given: str | None, out: Path) -> str:
    suffix = out.suffix.lower().removeprefix(".")
    if given is None and suffix not in _FORMATS:
        raise InputError(f"Cannot tell the format from {out}. Add --format sql, onnx or xlsx.")
    if given is not None and suffix in _FORMATS and suffix != given:
        raise InputError(f"--format is {given}, but {out} ends in .{suffix}. Change one.")
    return given or suffix
