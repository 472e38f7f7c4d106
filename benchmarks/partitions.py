"""Fits on a folder of Parquet files: python -m benchmarks.partitions CASE [CASE ...]

memory     `glassformer fit` on the folder, beside one file of a million rows
workers    one worker process, two, and two of which one is killed
agreement  a million rows in memory, and sorted into uneven partitions, for each family

Fifty million rows take 4 GB as files, and a fit puts 20 GB in the temporary folder.
"""

import argparse
import tempfile
import threading
import time
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import glassformer as gf
from benchmarks.streaming import measure

FILE_ROWS = 500_000
FAMILIES = {
    **{name: {"family": name} for name in ("gaussian", "poisson", "gamma", "tweedie", "huber")},
    "negative_binomial": {"family": "negative_binomial"},
    "binomial": {"family": "binomial", "exposure": "trials"},
    "quantile": {"family": gf.Quantile(0.8)},
    "binary": {},
    "multiclass": {},
    "ordinal": {"ordinal": True},
}


def simulated(n_rows: int, seed: int, family: str = "binary") -> pd.DataFrame:
    """Sixteen numbers, one with gaps, and four sets of levels, with curves and one pair."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(16, n_rows)).astype(np.float32)
    codes = [rng.integers(0, n, n_rows) for n in (2, 5, 12, 50)]
    score = sum(np.sin(x[j] * (1 + j % 3 / 2)) / (2 + j) for j in range(12)) + x[0] * x[1] / 10
    score += sum(np.cos(each) / 8 for each in codes[1:])
    x[2, rng.random(n_rows) < 0.1] = np.nan
    frame = pd.DataFrame(x.T).add_prefix("x")
    for k, each in enumerate(codes):
        frame[f"c{k}"] = pd.Categorical.from_codes(each, [f"v{j}" for j in range(each.max() + 1)])
    if family == "binomial":
        frame["trials"] = 5
    return frame.assign(y=_target(rng, score, family))


def _target(rng: np.random.Generator, score: np.ndarray, family: str) -> np.ndarray:
    mean, noisy = np.exp(score), score + rng.logistic(size=len(score))
    draws = {
        "poisson": lambda: rng.poisson(mean),
        "gamma": lambda: rng.gamma(3, mean / 3),
        "tweedie": lambda: rng.gamma(rng.poisson(mean), 1.0),
        "negative_binomial": lambda: rng.poisson(rng.gamma(2, mean / 2)),
        "binomial": lambda: rng.binomial(5, mean / (1 + mean)),
        "binary": lambda: (noisy > 1).astype(int),
        "multiclass": lambda: np.digitize(noisy, [-1, 1]),
        "ordinal": lambda: np.digitize(noisy, [-1, 1]),
    }
    return draws.get(family, lambda: noisy)()


def write_folder(folder: Path, n_rows: int) -> None:
    """Files that are there already stay."""
    folder.mkdir(parents=True, exist_ok=True)
    for k in range(n_rows // FILE_ROWS):
        if not (path := folder / f"part-{k:04}.parquet").exists():
            simulated(FILE_ROWS, k).to_parquet(path)
    simulated(1_000_000, 10**6).to_parquet(folder.parent / "million.parquet")


def memory(folder: Path) -> None:
    fit = "fit {} --target y --method gamformer --out m.glass"
    for table in ("million.parquet", "million.parquet", folder.name):  # the first compiles
        measure(folder.parent, fit.format(table))


def workers(folder: Path) -> None:
    took, scores = {}, {}
    for name, n_workers in (("one", 1), ("two", 2), ("one of two killed", 2)):
        kill_after = took["two"] / 2 if "killed" in name else None
        took[name], scores[name] = _on_a_cluster(folder, n_workers, kill_after)
        print(
            f"{name:18} {took[name]:6.1f} s   speed-up {took['one'] / took[name]:.2f}   "
            f"largest change in a score {np.abs(scores[name] - scores['one']).max():.1g}",
            flush=True,
        )


def _on_a_cluster(folder: Path, n_workers: int, kill_after: float | None) -> tuple[float, Any]:
    import dask.dataframe as dd
    import psutil
    from distributed import Client

    def fit(rows: Any) -> Any:
        return gf.GAMformerClassifier(random_state=0).fit(rows.drop(columns="y"), rows["y"])

    some = simulated(120_000, 10**6)
    with Client(n_workers=n_workers, threads_per_worker=1, dashboard_address=None) as client:
        fit(dd.from_pandas(some, npartitions=4))  # Imports are not the fit's time.
        if kill_after is not None:
            victim = psutil.Process(client.cluster.workers[0].pid)
            threading.Timer(kill_after, victim.kill).start()
        started = time.perf_counter()
        model = fit(dd.read_parquet(folder))
        return time.perf_counter() - started, model.decision_function(some.drop(columns="y"))


def agreement(_: Path) -> None:
    import dask.dataframe as dd

    for family, arguments in FAMILIES.items():
        kind = gf.GAMformerRegressor if "family" in arguments else gf.GAMformerClassifier
        rows = simulated(1_000_000, 0, family)
        parts = np.split(rows.sort_values(["y", "x0"]).index, [10, 90_000, 400_000, 950_000])
        frame = dd.from_map(lambda index, rows=rows: rows.loc[index], parts, meta=rows[:0])
        whole, split = (
            kind(random_state=0, **arguments).fit(x.drop(columns="y"), x["y"])
            for x in (rows, frame)
        )
        print(f"{family:18} {_in_standard_errors(whole, split):.1g} standard errors", flush=True)


def _in_standard_errors(first: Any, second: Any) -> float:
    """The largest gap in any table."""
    assert list(first.summary().index) == list(second.summary().index)
    gaps = []
    for name in first.summary().index:
        own, other = first.effect(name), second.effect(name)
        error = (own["upper"] - own["lower"]) / (2 * 1.96)
        gaps.append(((own["effect"] - other["effect"]).abs() / error[error > 0]).max())
    return float(np.nanmax(gaps))


CASES = {"memory": memory, "workers": workers, "agreement": agreement}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--keep", type=Path, help="A folder that keeps the files between runs.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = (options.keep or Path(name)) / f"rows-{options.rows}"
        if options.cases != ["agreement"]:
            # Elsewhere, since a child's peak starts from its parent's.
            with get_context("spawn").Pool(1) as pool:
                pool.apply(write_folder, (folder, options.rows))
        for case in options.cases:
            CASES[case](folder)


if __name__ == "__main__":
    main()
