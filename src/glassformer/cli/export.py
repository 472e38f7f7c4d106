"""`glassformer export`: write a model or a card as SQL, ONNX or a workbook."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from glassformer.cli.console import say
from glassformer.cli.file_flags import NO_FILE_FLAGS, FileFlags, Numbers, numbers
from glassformer.cli.outputs import check_output
from glassformer.common.errors import InputError

_FORMATS = ("sql", "onnx", "xlsx")


def export(
    model: Path,
    /,
    *,
    out: Path | None = None,
    format: Literal["sql", "onnx", "xlsx"] | None = None,
    dialect: str | None = None,
    table: str | None = None,
    times: Numbers = None,
    level: float | None = None,
    check: Path | None = None,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Write a model or a card as SQL, ONNX or an Excel workbook.

    Args:
        model: A model file that fit saved, or a card's file. For sql and xlsx a model must have no
            remainder.
        out: The file to write. With --check it may be left out.
        format: The default is the suffix of --out.
        dialect: For SQL: duckdb (the default), sqlite, postgresql or spark.
        table: For SQL: the table to score, as name or schema.name. The default is data.
        times: For a survival model, add the chance of surviving to each time, such as 365,730.
        level: For a model with prediction intervals, their level. The default is 0.9.
        check: A file of rows. Run the export on them in its own engine, and compare with predict.
    """
    from glassformer.estimators.card import Card
    from glassformer.estimators.opening import open_model

    if check is None and out is None:
        raise InputError("Give --out to write the export, --check to try it on some rows, or both.")
    if check is None and file_flags != NO_FILE_FLAGS:
        raise InputError("The flags for reading a file are for --check, which is not given.")
    kind = _choose_kind(format, out, dialect, table)
    if out is not None:
        check_output(out, model, check)
    fitted = open_model(model)
    wanted: dict[str, Any] = {"times": numbers("times", times), "level": level}
    if isinstance(fitted, Card):
        if (times, level) != (None, None):
            raise InputError("--times and --level are for a model. A card gives only its score.")
        if check is not None and kind == "xlsx":
            raise InputError("--check runs a card's SQL or ONNX, and not its workbook.")
        wanted = {}
    if check is None:
        assert kind is not None and out is not None
        _write(fitted, kind, table, wanted, out)
        say(f"Wrote {out}")
        return
    from glassformer.cli.export_check import report_check, rows_to_check, usual_engine

    kind = kind or usual_engine(fitted)
    rows, n_rows = rows_to_check(fitted, check, file_flags, kind)
    with TemporaryDirectory() as folder:
        path = out or Path(folder, "export")
        _write(fitted, kind, table, wanted, path)
        if out is not None:
            say(f"Wrote {out}")
        report_check(fitted, wanted, rows, n_rows, kind, path)


def _write(fitted: Any, kind: str, table: str | None, wanted: dict[str, Any], out: Path) -> None:
    from glassformer.storage.atomic import replacing

    if kind == "xlsx":
        fitted.to_excel(out, **wanted)
    elif kind == "onnx":
        fitted.to_onnx(out, **wanted)
    else:
        query = fitted.to_sql(kind, "data" if table is None else table, **wanted)
        with replacing(out) as temporary:
            temporary.write_text(query + "\n", encoding="utf-8", newline="")


def _choose_kind(
    format: str | None, out: Path | None, dialect: str | None, table: str | None
) -> str | None:
    """It is "onnx", "xlsx" or a dialect; or None if nothing says which."""
    from glassformer.export.sql.query import dialect_name

    format = format if out is None else _choose_format(format, out)
    if format in ("onnx", "xlsx"):
        if (dialect, table) != (None, None):
            raise InputError(f"--dialect and --table are for SQL, and the format is {format}.")
        return format
    if (format, dialect, table) == (None, None, None):
        return None
    return dialect_name("duckdb" if dialect is None else dialect)


def _choose_format(given: str | None, out: Path) -> str:
    suffix = out.suffix.lower().removeprefix(".")
    if given is None and suffix not in _FORMATS:
        raise InputError(f"Cannot tell the format from {out}. Add --format sql, onnx or xlsx.")
    if given is not None and suffix in _FORMATS and suffix != given:
        raise InputError(f"--format is {given}, but {out} ends in .{suffix}. Change one.")
    return given or suffix
