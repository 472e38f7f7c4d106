"""Time reading and binning a large CSV, against pandas.read_csv on the same file.

    python benchmarks/reading.py [--rows 1000000] [--repeats 3]

It fails if glassformer takes over 3 times as long as pandas, or if ten times the rows take over
12 times as long.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.schema.schema import infer_schema
from glassformer.files.opening import read_frame

MOST_TIMES_PANDAS = 3
MOST_GROWTH = 12


class Seconds(NamedTuple):
    wall: float
    cpu: float


def mixed_table(n_rows: int) -> pd.DataFrame:
    """Ten decimals (two with gaps), four whole numbers, five sets of levels and a date."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({f"decimal{j}": random.normal(50, 20, n_rows).round(4) for j in range(10)})
    for name in ("decimal0", "decimal1"):
        frame[name] = frame[name].mask(random.random(n_rows) < 0.1)
    for j in range(4):
        frame[f"whole{j}"] = random.integers(0, 10 ** (j + 1), n_rows)
    for j, n_levels in enumerate((2, 5, 12, 50, 1000)):
        frame[f"levels{j}"] = random.choice([f"level {k}" for k in range(n_levels)], n_rows)
    days = np.datetime64("2015-01-01") + random.integers(0, 3650, n_rows)
    return frame.assign(date=days.astype(str))


def numeric_table(n_rows: int) -> pd.DataFrame:
    """Twenty decimals: the most work to bin, and the least for pandas to read."""
    return pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 20)).round(6)).add_prefix("v")


def read_and_bin(path: Path) -> None:
    schema, values = infer_schema(read_frame(path))
    bin_rows(values, quantile_axes(schema.features, values))


def timed(read: Callable[[Path], object], path: Path) -> Seconds:
    wall, cpu = time.perf_counter(), time.process_time()
    read(path)
    return Seconds(time.perf_counter() - wall, time.process_time() - cpu)


def compare(frame: pd.DataFrame, repeats: int) -> tuple[Seconds, Seconds]:
    """The best run of pandas and of glassformer, taken in turns."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        pyarrow.csv.write_csv(pa.table(frame), path, pyarrow.csv.WriteOptions(quoting_style="none"))
        runs = [(timed(pd.read_csv, path), timed(read_and_bin, path)) for _ in range(repeats)]
    return min(run[0] for run in runs), min(run[1] for run in runs)


def measure(make: Callable[[int], pd.DataFrame], n_rows: int, repeats: int) -> bool:
    """Print the times for one kind of table, and say whether they are within the bounds."""
    walls = []
    for size in (n_rows // 10, n_rows):
        pandas, ours = compare(make(size), repeats)
        walls.append(ours.wall)
        print(
            f"{make.__name__:13} {size:>9,} rows   "
            f"pandas {pandas.wall:.2f} s (CPU {pandas.cpu:.2f})   "
            f"glassformer {ours.wall:.2f} s (CPU {ours.cpu:.2f})   "
            f"ratio {ours.wall / pandas.wall:.2f} (CPU {ours.cpu / pandas.cpu:.2f})"
        )
    print(f"{make.__name__:13} ten times the rows: {walls[1] / walls[0]:.1f} times the time")
    return ours.wall <= MOST_TIMES_PANDAS * pandas.wall and walls[1] <= MOST_GROWTH * walls[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    within = [measure(make, options.rows, options.repeats) for make in (mixed_table, numeric_table)]
    return 0 if all(within) else 1


if __name__ == "__main__":
    sys.exit(main())
