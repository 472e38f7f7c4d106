"""Score random schemas in every engine: python -m fuzz.exports --schemas 1000"""

import argparse
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from glassformer import InputWarning
from tests.export.differential.comparing import in_onnx, in_sql, in_workbooks, outcomes
from tests.export.differential.models import draw_model
from tests.export.engines import open_engine

USUAL_ENGINES = ("duckdb", "sqlite", "postgresql", "onnx", "workbook")
BATCH = 100


def faults(seeds: range, names: Sequence[str], databases: Sequence[Any]) -> Iterator[str]:
    models = [draw_model(seed) for seed in seeds]
    with tempfile.TemporaryDirectory() as folder:
        for drawn in models:
            for database in databases:
                yield from in_sql(database, drawn)
            if "onnx" in names:
                yield from in_onnx(drawn, Path(folder))
        if "workbook" in names:
            yield from in_workbooks(models, Path(folder))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schemas", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument(
        "--engines", nargs="+", choices=[*USUAL_ENGINES, "spark"], default=USUAL_ENGINES
    )
    options, n_faults = parser.parse_args(), 0
    seeds = range(options.first_seed, options.first_seed + options.schemas)
    dialects = [name for name in options.engines if name not in ("onnx", "workbook")]
    with ExitStack() as stack:
        databases = [stack.enter_context(open_engine(dialect)) for dialect in dialects]
        for start in range(0, len(seeds), BATCH):
            for fault in faults(seeds[start : start + BATCH], options.engines, databases):
                print(fault, flush=True)
                n_faults += 1
            print(f"{len(seeds[: start + BATCH]):,} schemas, {n_faults} faults", flush=True)
    for (engine, outcome), count in sorted(outcomes.items()):
        print(f"{engine}: {count:,} {outcome}")
    return int(n_faults > 0)


if __name__ == "__main__":
    warnings.simplefilter("ignore", InputWarning)
    sys.exit(main())
