"""What the experiments share: a command line, a record that resumes, and small plots."""

import json
from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from cyclopts import App, Parameter
from matplotlib.figure import Figure

from glassformer.common.compute import threads
from glassformer.storage.atomic import replacing

LEAN = {"pairs": 0, "bands": False, "n_jobs": 1}
"""For our estimators, where only the mains matter."""


def command(main: Callable[..., None]) -> None:
    app = App(default_parameter=Parameter(consume_multiple=True, negative=False))
    app.default(main)
    with threads(1):
        app()


def measure_all(
    path: Path, measure: Callable[..., dict[str, Any]], **grid: Iterable[Any]
) -> pd.DataFrame:
    """A row for each combination of arguments. Those already in the JSON file are not run again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    done = json.loads(path.read_text()) if path.exists() else {}
    rows = []
    for values in product(*grid.values()):
        arguments = dict(zip(grid, values, strict=True))
        if (key := json.dumps(arguments)) not in done:
            done[key] = measure(**arguments)
            with replacing(path) as temporary:
                temporary.write_text(json.dumps(done))
        rows.append(arguments | done[key])
    return pd.DataFrame(rows)


def beside(ours: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    """Our columns, each followed by the paper's. NaN is a figure that the paper does not give."""
    paired = pd.concat({"ours": ours, "paper": paper.reindex_like(ours)}, axis="columns")
    return paired.swaplevel(axis="columns")[list(ours)]


def panels(n_rows: int, n_columns: int) -> tuple[Figure, Any]:
    figure = Figure(figsize=(3.1 * n_columns, 2.4 * n_rows), dpi=70, layout="constrained")
    return figure, figure.subplots(n_rows, n_columns, squeeze=False)


def save(figure: Figure, path: Path) -> None:
    figure.savefig(path)
    print(f"Saved {path}")
