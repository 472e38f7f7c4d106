"""How far an export's outputs lie from `predict`'s, on a user's rows."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from glassformer.cards.scorer import Scorer
from glassformer.common.errors import InputError
from glassformer.data.frames.frame import Frame
from glassformer.data.grid.rows import NewRows
from glassformer.export.checking.databases import open_database
from glassformer.export.checking.feeding import run_graph, run_query, type_rows, typed_outputs
from glassformer.export.checking.servers import recalculate
from glassformer.export.sql.card import card_query
from glassformer.export.sql.query import DIALECTS, scoring_query
from glassformer.families.outputs import Likeliest, Output, Predicted
from glassformer.model.model import AdditiveModel
from glassformer.model.outputs import output_columns

MOST_ROWS = 100_000
MOST_TYPED_ROWS = 50  # each takes a sheet

_TOLERANCE, _NETWORK_TOLERANCE = 1e-8, 1e-4


@dataclass(frozen=True)
class Difference:
    """The largest, as a share of `predict`'s value or, if that is less, of the output's usual size.

    It is infinite where the export gave no number, or another class.
    """

    size: float
    row: int
    output: str
    expected: object
    found: object


@dataclass(frozen=True)
class Check:
    engine: str
    n_rows: int
    largest: Difference
    tolerance: float

    @property
    def agrees(self) -> bool:
        return self.largest.size <= self.tolerance


def check_export(
    model: AdditiveModel, outputs: Sequence[Output], frame: Frame, kind: str, path: Path
) -> Check:
    """`kind` is "onnx", "xlsx" or a dialect. The file at `path` is run, or else the same query."""
    rows = NewRows.of(frame, model.schema, "the model")
    expected = output_columns(model, outputs, rows.values, rows.offset, rows.exposure)
    if kind == "onnx":
        engine, found = "ONNX Runtime", run_graph(path, model.schema, rows.frame)
    elif kind == "xlsx":
        engine, found = "LibreOffice", _recalculated(path, model, rows.frame)
    else:
        query = scoring_query(model, kind, "data", outputs=outputs)
        engine, found = DIALECTS[kind].name, _queried(query, model, len(outputs), rows.frame, kind)
    tolerance = _TOLERANCE if model.remainder is None else _NETWORK_TOLERANCE
    largest = largest_difference(outputs, expected, found, tolerance)
    return Check(engine, frame.n_rows, largest, tolerance)


def check_card(scorer: Scorer, frame: Frame, kind: str, path: Path) -> Check:
    """As `check_export`, against the card's `score`. `kind` is "onnx" or a dialect."""
    rows, name = NewRows.of(frame, scorer.schema, "the card"), scorer.printed.result
    if kind == "onnx":
        engine, found = "ONNX Runtime", run_graph(path, scorer.schema, rows.frame)
    else:
        query = card_query(scorer, kind, "data")
        engine, found = DIALECTS[kind].name, _queried(query, scorer.model, 1, rows.frame, kind)
    largest = largest_difference([Predicted(name, 0)], {name: scorer.score(rows)}, found)
    return Check(engine, frame.n_rows, largest, _TOLERANCE)


def largest_difference(
    outputs: Sequence[Output],
    expected: Mapping[str, np.ndarray],
    found: pd.DataFrame,
    tolerance: float = _TOLERANCE,
) -> Difference:
    """`found` has a column for each output, in order."""
    differences = []
    for k, output in enumerate(outputs):
        ours, theirs = expected[output.name], found.iloc[:, k].to_numpy()
        if isinstance(output, Likeliest):
            shares = np.column_stack([expected[x.name] for x in outputs[k + 1 :]])
            sizes = _label_differences(output, shares, theirs, tolerance)
        else:
            scale = np.maximum(np.abs(ours), max(np.median(np.abs(ours)), np.finfo(float).tiny))
            gaps = np.abs(pd.to_numeric(theirs, errors="coerce") - ours)
            sizes = np.nan_to_num(gaps / scale, nan=np.inf, posinf=np.inf)
        row = int(sizes.argmax())
        differences.append(Difference(float(sizes[row]), row, output.name, ours[row], theirs[row]))
    return max(differences, key=lambda difference: difference.size)


def _label_differences(
    output: Likeliest, shares: np.ndarray, labels: np.ndarray, tolerance: float
) -> np.ndarray:
    """Rounding may break a tie either way."""
    positions = {label: k for k, label in enumerate(output.labels.tolist())}
    positions |= {str(label): k for label, k in positions.items()}
    chosen = np.array([positions.get(label, -1) for label in labels.tolist()])
    is_likeliest = shares[np.arange(len(chosen)), chosen] >= shares.max(axis=1) - tolerance
    return np.where((chosen >= 0) & is_likeliest, 0.0, np.inf)


def _queried(
    query: str, model: AdditiveModel, n_outputs: int, frame: Frame, dialect: str
) -> pd.DataFrame:
    with open_database(dialect) as database:
        try:
            return run_query(database, query, model.schema, frame, n_outputs)
        except MemoryError:
            raise
        except Exception as error:  # each driver has errors of its own
            reason = str(error).strip().partition("\n")[0]
            raise InputError(f"{DIALECTS[dialect].name} stopped the query: {reason}") from error


def _recalculated(path: Path, model: AdditiveModel, frame: Frame) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        source, typed = Path(name, "model.xlsx"), Path(name, "typed.xlsx")
        source.write_bytes(path.read_bytes())  # the reader goes by the suffix
        type_rows(source, typed, model.schema, frame)
        recalculate([typed], Path(name, "done"))
        return typed_outputs(Path(name, "done", typed.name), frame.n_rows)
