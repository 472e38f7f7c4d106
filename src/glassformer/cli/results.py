"""Showing and writing the tables of `evaluate`, `compare`, `monitor` and `effect`."""

from pathlib import Path
from typing import TYPE_CHECKING

from glassformer.cli.console import say, show_rows
from glassformer.cli.outputs import check_output
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_PAGES = (".html", ".htm")


def check_results(out: Path | None, report: Path | None, *inputs: Path) -> None:
    from glassformer.files.writing import check_format

    if out is not None:
        if out.suffix.lower() in _PAGES:
            raise InputError(f"--out is for a table, such as {out.stem}.csv.")
        check_format(out)
        check_output(out, *inputs)
    if report is not None:
        if out is not None and out.resolve() == report.resolve():
            raise InputError(f"--out and --report are both {out}. Give each its own file.")
        check_output(report, *inputs)


def table_and_page(out: Path | None, report: Path | None) -> tuple[Path | None, Path | None]:
    """An --out that names a page gets the page, as with the `report` command."""
    is_page = out is not None and report is None and out.suffix.lower() in _PAGES
    return (None, out) if is_page else (out, report)


def flat(table: "pd.DataFrame") -> "pd.DataFrame":
    """With its index as leading columns of text."""
    from glassformer.analysis.segments import label_text

    rows = table.reset_index(drop=True)
    for place, name in enumerate(table.index.names):
        heading = "segment" if name is None else str(name)
        while heading in rows.columns:
            heading += " (by)"
        rows.insert(place, heading, [label_text(x) for x in table.index.get_level_values(place)])
    return rows


def show_table(table: "pd.DataFrame") -> None:
    rows = flat(table)
    if "note" in table.columns and not table["note"].any():
        rows = rows.drop(columns="note")
    show_rows(rows.itertuples(index=False), header=list(map(str, rows.columns)))


def write_table(table: "pd.DataFrame", out: Path | None) -> None:
    from glassformer.files.writing import write_frame

    if out is not None:
        write_frame(flat(table), out)


def say_written(*paths: Path | None) -> None:
    for path in filter(None, paths):
        say(f"Wrote {path}")
