"""Fit models to data sets on one thread, and append a result row a fit. A rerun skips what is done.

python -m benchmarks.run results.jsonl --data FOLDER --models namformer catboost --sets medium

Split k has random_state=k. A squared error is over the training rows' variance.
"""

import argparse
import json
import os
import pkgutil
import time
from collections.abc import Iterator
from importlib import import_module, metadata
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from benchmarks import models
from benchmarks.datasets import Dataset, load_dataset, names_in

MODELS = [m.name for m in pkgutil.iter_modules(models.__path__) if not m.name.startswith("_")]
# The other models get a standardised target, which their penalties and step sizes assume.
_ON_AMOUNTS_AS_THEY_ARE = ("namformer", "gamformer", "catboost")
_THREADS = 1
_FEW_ROWS = 5000
_LIBRARIES = {
    *("glassformer", "torch", "numpy", "scikit-learn", "interpret-core", "pygam"),
    *("xgboost", "xgboost-cpu", "catboost", "rtdl_revisiting_models"),
}


def read_results(path: Path) -> pd.DataFrame:
    results = pd.read_json(path, lines=True)
    return results.assign(split=results.reindex(columns=["split"])["split"].fillna(0).astype(int))


def run_fit(model: str, data: Dataset, seed: int) -> Iterator[dict[str, Any]]:
    """The fit's row, and one for each further model that its adapter's `variants` derives."""
    adapter = import_module(f"benchmarks.models.{model}")
    torch.set_num_threads(_THREADS)
    with threadpool_limits(_THREADS):
        started, cpu_started = time.perf_counter(), time.process_time()
        predict = adapter.fit(data, seed)
        times = {
            "seconds": time.perf_counter() - started,
            "cpu_seconds": time.process_time() - cpu_started,
        }
        yield {"model": model} | data.score_predictions(predict(data.X_test)) | times
        variants = adapter.variants(predict, data) if hasattr(adapter, "variants") else {}
        for name, variant in variants.items():
            yield {"model": name} | data.score_predictions(variant(data.X_test))


def _done(path: Path) -> set[tuple[str, str, int, int]]:
    rows = map(json.loads, path.read_text().splitlines()) if path.exists() else []
    return {(row["model"], row["dataset"], row.get("split", 0), row["seed"]) for row in rows}


def _n_splits(name: str, wanted: int) -> int:
    return wanted if wanted > 1 and load_dataset(name).n_rows < _FEW_ROWS else 1


def _versions() -> dict[str, str]:
    return {d.name: d.version for d in metadata.distributions() if d.name in _LIBRARIES}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON Lines file to append to")
    parser.add_argument("--data", help="the data folder; the default is $GLASSFORMER_DATA")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--sets", nargs="+", default=["medium"], help="data sets, or groups")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument(
        "--splits", type=int, default=1, help=f"how many, for sets under {_FEW_ROWS:,} rows"
    )
    return parser.parse_args()


def main() -> None:
    arguments = _arguments()
    if arguments.data:
        os.environ["GLASSFORMER_DATA"] = arguments.data
    names = [name for given in arguments.sets for name in names_in(given) or [given]]
    splits = [(name, k) for name in names for k in range(_n_splits(name, arguments.splits))]
    for (name, split), model, seed in product(splits, arguments.models, arguments.seeds):
        if (model, name, split, seed) in _done(arguments.results):
            continue
        setting = {"dataset": name, "split": split, "seed": seed, "threads": _THREADS}
        setting["versions"] = _versions()
        data = load_dataset(name, split, standardised=model not in _ON_AMOUNTS_AS_THEY_ARE)
        rows = list(run_fit(model, data, seed))
        with arguments.results.open("a") as file:
            file.write("".join(json.dumps(row | setting) + "\n" for row in rows))
        print(name, split, *rows, flush=True)


if __name__ == "__main__":
    main()
