"""Peak memory and time of the commands that stream a large file, with a tables-only model.

    python benchmarks/streaming.py [COMMAND ...] [--rows 10000000] [--kinds parquet csv]

It fails if any needs over 600 MB. Ten million rows need 4 GB in the temporary folder.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

MOST_BYTES = 600 * 10**6
COMMANDS = {
    "predict": "predict m.glass rows.{kind} --out p.{kind}",
    "evaluate": "evaluate m.glass rows.{kind} --intervals",
    "monitor": "monitor m.glass rows.{kind} --by few --report p.html",
}
N_FEATURES = 20
ROWS_AT_ONCE = 500_000
TRAINING_ROWS = 20_000


def simulated(n_rows: int, seed: int) -> Any:
    """Eighteen numbers, one with gaps, and two sets of levels. The target is nonlinear in them."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(seed)
    numbers = random.normal(size=(n_rows, N_FEATURES - 2)).round(6)
    codes = random.integers(0, (5, 50), (n_rows, 2))
    y = np.sin(2 * numbers).sum(axis=1) + np.cos(codes).sum(axis=1) + random.normal(size=n_rows)
    numbers[random.random(n_rows) < 0.1, 0] = np.nan
    words = np.array([f"level {k}" for k in range(50)], dtype=object)
    frame = pd.DataFrame(numbers).add_prefix("v")
    return frame.assign(few=words[codes[:, 0]], many=words[codes[:, 1]], y=y.round(6))


def prepare(folder: Path, n_rows: int, kinds: list[str]) -> None:
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    from glassformer import GAMformerRegressor

    train = simulated(TRAINING_ROWS, seed=0)
    GAMformerRegressor().fit(train.drop(columns="y"), train["y"]).save(folder / "m.glass")
    schema = pa.table(train).schema
    writers = {"csv": pyarrow.csv.CSVWriter, "parquet": pyarrow.parquet.ParquetWriter}
    with ExitStack() as stack:
        files = [stack.enter_context(writers[x](folder / f"rows.{x}", schema)) for x in kinds]
        for start in range(0, n_rows, ROWS_AT_ONCE):
            part = pa.table(simulated(min(ROWS_AT_ONCE, n_rows - start), seed=start + 1))
            for file in files:
                file.write_table(part)


def measure(folder: Path, command: str) -> int:
    """Run a command, print what it took, and return its peak resident bytes."""
    started = time.perf_counter()
    arguments = [sys.executable, "-m", "glassformer", *command.split()]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{command:56} {peak / 1e6:6.0f} MB   {time.perf_counter() - started:6.1f} s   "
        f"CPU {usage.ru_utime + usage.ru_stime:6.1f} s",
        flush=True,
    )
    return peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--kinds", nargs="+", default=["parquet", "csv"])
    parser.add_argument("commands", nargs="*", default=list(COMMANDS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, peaks = Path(name), []
        # Elsewhere, since a child's peak starts from its parent's.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(prepare, (folder, options.rows, options.kinds))
        for kind in options.kinds:
            size = (folder / f"rows.{kind}").stat().st_size
            print(f"rows.{kind}: {options.rows:,} rows, {size / 1e6:,.0f} MB")
            peaks += [measure(folder, COMMANDS[x].format(kind=kind)) for x in options.commands]
    return int(max(peaks) > MOST_BYTES)


if __name__ == "__main__":
    sys.exit(main())
