"""Time reading a large CSV, against pandas.read_csv on the same file.

    python benchmarks/reading.py [--rows 1000000] [--repeats 3]

Reading ends with every column's kind known and its cells as values. Binning, which a fit does
next and pandas does not, is timed apart. Times are CPU seconds on one thread.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.schema.schema import infer_schema
from glassformer.files.opening import read_frame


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


def one_round(path: Path) -> np.ndarray:
    """The seconds of pandas, of reading and of binning."""
    clock = [time.process_time()]
    pd.read_csv(path)
    clock.append(time.process_time())
    schema, values = infer_schema(read_frame(path))
    clock.append(time.process_time())
    bin_rows(values, quantile_axes(schema.features, values))
    return np.diff([*clock, time.process_time()])


def measure(make: Callable[[int], pd.DataFrame], n_rows: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, unquoted = Path(folder, "table.csv"), pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pa.table(make(n_rows)), path, unquoted)
        pandas, reading, binning = np.min([one_round(path) for _ in range(repeats)], axis=0)
    print(
        f"{make.__name__:13} pandas {pandas:.2f} s   "
        f"reading {reading:.2f} s, ratio {reading / pandas:.2f}   "
        f"with binning {reading + binning:.2f} s, ratio {(reading + binning) / pandas:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    pa.set_cpu_count(1)
    for make in (mixed_table, numeric_table):
        measure(make, options.rows, options.repeats)


if __name__ == "__main__":
    main()
