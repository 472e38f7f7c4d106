"""glassformer export"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from glassformer.cli.console import say
from glassformer.cli.file_flags import NO_FILE_FLAGS, FileFlags, Numbers, numbers
from glassformer.cli.outputs import check_output
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    from glassformer.data.frames.frame import Frame

_FORMATS = ("sql", "onnx", "xlsx")


def export(
    model: Path,
    /,
    *,
    out: Path,
    format: Literal["sql", "onnx", "xlsx"] | None = None,
    dialect: str | None = None,
    table: str | None = None,
    times: Numbers = None,
    level: float | None = None,
    check: Path | None = None,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Write a model as SQL, ONNX or an Excel workbook.

    Args:
        model: A model file that fit saved. For sql and xlsx it must have no remainder.
        out: The file to write.
        format: The default is the suffix of --out.
        dialect: For SQL: duckdb (the default), sqlite, postgresql or spark.
        table: For SQL: the table to score, as name or schema.name. The default is data.
        times: For a survival model, add the chance of surviving to each time, such as 365,730.
        level: For a model with prediction intervals, their level. The default is 0.9.
        check: A file of rows. Run the export on them in its own engine, and compare with predict.
    """
    from glassformer import load
    from glassformer.export.sql.query import dialect_name
    from glassformer.storage.atomic import replacing

    kind: str = _choose_format(format, out)
    if kind != "sql" and (dialect, table) != (None, None):
        raise InputError(f"--dialect and --table are for SQL, and the format is {kind}.")
    if check is None and file_flags != NO_FILE_FLAGS:
        raise InputError("The flags for reading a file are for --check, which is not given.")
    check_output(out, model, check)
    fitted = load(model)
    wanted: dict[str, Any] = {"times": numbers("times", times), "level": level}
    rows = None if check is None else _rows_to_check(fitted, check, file_flags, kind)
    if kind == "sql":
        kind = dialect_name("duckdb" if dialect is None else dialect)
        query = fitted.to_sql(kind, "data" if table is None else table, **wanted)
        with replacing(out) as temporary:
            temporary.write_text(query + "\n", encoding="utf-8", newline="")
    elif kind == "xlsx":
        fitted.to_excel(out, **wanted)
    else:
        fitted.to_onnx(out, **wanted)
    say(f"Wrote {out}")
    if rows is not None:
        _report_check(fitted, wanted, *rows, kind, out)


def _rows_to_check(fitted: Any, path: Path, flags: FileFlags, kind: str) -> tuple["Frame", int]:
    """Rows from all over the file if it has too many, and how many it has."""
    import numpy as np
    import pandas as pd

    from glassformer.cli.new_rows import open_new_rows
    from glassformer.export.checking.check import MOST_ROWS, MOST_TYPED_ROWS
    from glassformer.export.checking.feeding import input_columns

    with open_new_rows(fitted, path, flags) as chunks:
        count = min(chunks.n_rows, MOST_TYPED_ROWS if kind == "xlsx" else MOST_ROWS)
        chosen = pd.Index(np.linspace(0, chunks.n_rows - 1, count).round().astype(int))
        aligned = chunks.changed(fitted.schema_.align).at(chosen)
        return replace(aligned.gather(input_columns(fitted.schema_)), index=chosen), chunks.n_rows


def _report_check(
    fitted: Any, wanted: dict[str, Any], rows: "Frame", n_rows: int, kind: str, out: Path
) -> None:
    from glassformer.common.messages import counted
    from glassformer.export.checking.check import check_export
    from glassformer.model.outputs import outputs_of

    model = fitted._fitted
    found = check_export(model, outputs_of(model, **wanted), rows, kind, out)
    largest, some = found.largest, f"{rows.n_rows:,} of " * (rows.n_rows < n_rows)
    say(
        f"Checked {some}{counted(n_rows, 'row')} in {found.engine}. "
        f"The largest difference from predict is {largest.size:.2g} (relative)."
    )
    if not found.agrees:
        assert rows.index is not None
        raise InputError(
            f"The export disagrees with predict. In row {rows.index[largest.row] + 1:,}, "
            f"{largest.output} is {largest.found} in {found.engine}, and {largest.expected} in "
            "predict."
        )


def _choose_format(given: str | None, out: Path) -> str:
    suffix = out.suffix.lower().removeprefix(".")
    if given is None and suffix not in _FORMATS:
        raise InputError(f"Cannot tell the format from {out}. Add --format sql, onnx or xlsx.")
    if given is not None and suffix in _FORMATS and suffix != given:
        raise InputError(f"--format is {given}, but {out} ends in .{suffix}. Change one.")
    return given or suffix
