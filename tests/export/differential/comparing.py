"""Drawn models in each engine. Each function yields a fault for each disagreement with `predict`.

An export must score the usual rows. With an awkward cell it may instead stop and name the column.
"""

import unicodedata
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassformer.data.frames.frame import as_frame
from glassformer.export.checking.feeding import run_graph, type_rows, typed_outputs
from glassformer.export.checking.servers import recalculate
from glassformer.export.spellings import folded

outcomes = Counter()
"""How the comparisons ended, by engine."""


class Fault(NamedTuple):
    engine: str
    seed: int
    words: str


def in_sql(engine, drawn):
    query = drawn.model.to_sql(engine.dialect, "data", **drawn.wanted)
    for batch in drawn.batches:
        name, rows = batch.awkward_column, batch.rows
        engine.load(rows)
        try:
            found = engine.fetch(query).iloc[:, rows.shape[1] :]
        except Exception as error:  # each driver has errors of its own
            if name is not None and f"Column {name} should hold" in _unquoted(error):
                outcomes[engine.dialect, "stopped on an awkward cell"] += 1
            else:
                yield Fault(engine.dialect, drawn.seed, str(error)[:300])
        else:
            yield from _differences(engine.dialect, drawn, rows, batch.expected, found)


def in_onnx(drawn, folder):
    drawn.model.to_onnx(folder / "m.onnx", **drawn.wanted)
    for batch in drawn.batches:
        found = run_graph(folder / "m.onnx", drawn.model.schema_, as_frame(batch.rows))
        kept = np.ones(len(found), bool)
        if batch.awkward_column is not None and np.isnan(found.iloc[0, -1]):
            kept[0] = False
            outcomes["onnx", "stopped on an awkward cell"] += 1
        yield from _differences("onnx", drawn, batch.rows[kept], batch.expected[kept], found[kept])


def in_workbooks(models, folder, most_rows=4):
    """LibreOffice takes seconds to start, so it does them all in one go. A row costs a sheet."""
    typed = {}
    for drawn in models:
        path, frame = folder / f"{drawn.seed}.xlsx", as_frame(drawn.batches[-1].rows)
        drawn.model.to_excel(path, **drawn.wanted)
        type_rows(path, path, drawn.model.schema_, frame, most_rows)
        typed[path] = drawn
    recalculate(list(typed), folder / "done")
    for path, drawn in typed.items():
        batch = drawn.batches[-1]
        rows, wanted = batch.rows.head(most_rows), batch.expected.head(most_rows)
        found = typed_outputs(folder / "done" / path.name, len(wanted))
        may_stop = rows.astype(object).map(_needs_more_than_lower).any(axis=1).to_numpy(copy=True)
        may_stop[0] |= batch.awkward_column is not None
        kept = ~(may_stop & (found.iloc[:, 0] == "#N/A").to_numpy())
        outcomes["workbook", "stopped on an awkward cell"] += int((~kept).sum())
        yield from _differences("workbook", drawn, rows[kept], wanted[kept], found[kept])


def _needs_more_than_lower(cell):
    """Such as ß or full-width letters, which no formula can match as `predict` does."""
    if not isinstance(cell, str):
        return False
    return folded(cell) != " ".join(unicodedata.normalize("NFD", cell).lower().split())


def _unquoted(error):
    """SQLite doubles the quotes in a message."""
    return str(error).replace("''", "'")


def _differences(engine, drawn, rows, wanted, found):
    outcomes[engine, "compared"] += 1
    assert found.shape == wanted.shape
    for k, (name, ours) in enumerate(wanted.items()):
        theirs = found.iloc[:, k].to_numpy()
        if ours.dtype.kind == "f":
            agrees = np.isclose(pd.to_numeric(theirs, errors="coerce"), ours, 1e-8, 1e-9)
        else:
            agrees = ours.to_numpy() == theirs
        if not agrees.all():
            at = agrees.argmin()
            words = f"{name} is {theirs[at]}, not {ours.iloc[at]}, for {rows.iloc[at].tolist()}"
            yield Fault(engine, drawn.seed, words[:500])
            return
