"""What a user waits for besides the fit: python -m benchmarks.waiting [CASE ...]

start:   `glassformer predict` on 100 rows, against `python -c "import pandas"`.
formats: `glassformer predict` on a million rows of CSV, against the same rows in Parquet.
memory:  a fit's peak memory beyond its input, for each cell of a million rows of 20 features.

Times are CPU seconds on one thread: the best of several runs, taken in turns.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import glassformer as gf
from benchmarks.streaming import prepare

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
PREDICT = "-m glassformer predict m.glass rows.{0} --out p.{0}"
N_FEATURES = 20


def cpu_seconds(arguments: list[str], folder: str) -> float:
    with subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL) as p:
        _, status, usage = os.wait4(p.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed.")
    return usage.ru_utime + usage.ru_stime


def race(commands: dict[str, list[str]], n_rows: int, repeats: int) -> None:
    """Print each command's time, and its ratio to the first one's."""
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder), n_rows)
        rounds = [[cpu_seconds(each, folder) for each in commands.values()] for _ in range(repeats)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    for name, seconds in zip(commands, best, strict=True):
        print(f"{name:32} {seconds:6.2f} s   ratio {seconds / best[0]:.2f}", flush=True)


def start(_: int) -> None:
    commands = {"import pandas": ["-c", "import pandas"]}
    race(commands | {"predict, 100 rows": PREDICT.format("csv").split()}, 100, repeats=9)


def formats(n_rows: int) -> None:
    kinds = ("parquet", "csv")
    race({f"predict, {kind}": PREDICT.format(kind).split() for kind in kinds}, n_rows, repeats=3)


def resident_bytes(field: str) -> int:
    """Linux only."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def bytes_a_cell(method: str, n_rows: int) -> float:
    """Default settings, but one bag of one epoch: more would only take longer."""
    from benchmarks.scale import simulate

    brief = {"n_bags": 1, "training": gf.Training(max_epochs=1)} if method == "NAMformer" else {}
    model = getattr(gf, f"{method}Regressor")(n_jobs=1, random_state=0, **brief)
    X, y = simulate(n_rows, N_FEATURES, with_pair=True, seed=0)
    model.fit(X[:200], y[:200])  # Imports are not the fit's memory.
    before = resident_bytes("VmRSS")
    model.fit(X, y)
    return (resident_bytes("VmHWM") - before) / X.size


def memory(method: str) -> Callable[[int], None]:
    def case(n_rows: int) -> None:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            size = pool.submit(bytes_a_cell, method, n_rows).result()
        print(f"{method}, {n_rows:,} rows: {size:.0f} bytes a cell beyond the input", flush=True)

    return case


CASES = {"start": start, "formats": formats}
CASES |= {f"memory-{method.lower()}": memory(method) for method in ("GAMformer", "NAMformer")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    os.environ.update(ONE_THREAD)
    compileall.compile_dir(Path(gf.__file__).parent, quiet=1)  # as installing it does
    for name in options.cases:
        CASES[name](options.rows)


if __name__ == "__main__":
    main()
