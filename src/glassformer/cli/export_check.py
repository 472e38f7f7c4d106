"""`glassformer export --check`: compare an export's outputs with `predict`'s."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glassformer.cli.console import say
from glassformer.cli.file_flags import FileFlags
from glassformer.cli.new_rows import open_new_rows
from glassformer.common.errors import InputError
from glassformer.common.messages import counted
from glassformer.data.frames.frame import Frame
from glassformer.estimators.card import Card
from glassformer.export.checking.check import MOST_ROWS, MOST_TYPED_ROWS, check_card, check_export
from glassformer.export.checking.feeding import input_columns
from glassformer.model.outputs import outputs_of


def usual_engine(fitted: Any) -> str:
    """For a check that names no file, format or dialect."""
    if fitted._fitted.remainder is not None:
        return "onnx"
    return "duckdb" if find_spec("duckdb") else "sqlite"


def rows_to_check(fitted: Any, path: Path, flags: FileFlags, kind: str) -> tuple[Frame, int]:
    """Rows from all over the file if it has too many, and how many it has."""
    with open_new_rows(fitted, path, flags) as chunks:
        count = min(chunks.n_rows, MOST_TYPED_ROWS if kind == "xlsx" else MOST_ROWS)
        chosen = pd.Index(np.linspace(0, chunks.n_rows - 1, count).round().astype(int))
        aligned = chunks.changed(fitted.schema_.align).at(chosen)
        return replace(aligned.gather(input_columns(fitted.schema_)), index=chosen), chunks.n_rows


def report_check(
    fitted: Any, wanted: dict[str, Any], rows: Frame, n_rows: int, kind: str, out: Path
) -> None:
    model = fitted._fitted
    if isinstance(fitted, Card):
        found = check_card(fitted._scorer, rows, kind, out)
    else:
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
