"""Score random schemas in every engine: python -m fuzz.exports --schemas 1000

With `--record FILE`, each schema that passes in an engine is noted there and is not run again. So
a run that was stopped goes on where it was, and after a mend only the faults are tried.
"""

import argparse
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from glassformer import InputWarning
from tests.export.differential.comparing import Fault, in_onnx, in_sql, in_workbooks, outcomes
from tests.export.differential.models import Drawn, draw_model
from tests.export.engines import open_engine

USUAL_ENGINES = ("duckdb", "sqlite", "postgresql", "onnx", "workbook")
BATCH = 50

Comparison = Callable[[Sequence[Drawn], Path], Iterator[Fault]]


class Record:
    """The seeds that have passed in each engine."""

    def __init__(self, path: Path | None) -> None:
        lines = path.read_text().splitlines() if path and path.exists() else []
        self._path, self._passed = path, set(lines)

    def lacks(self, engine: str, seed: int) -> bool:
        return f"{engine} {seed} passed" not in self._passed

    def add(self, engine: str, seeds: set[int]) -> None:
        lines = [f"{engine} {seed} passed" for seed in sorted(seeds)]
        self._passed.update(lines)
        if self._path:
            with self._path.open("a") as file:
                file.writelines(line + "\n" for line in lines)


def comparison(engine: str, stack: ExitStack) -> Comparison:
    if engine == "workbook":
        return in_workbooks
    if engine == "onnx":
        return lambda models, folder: (x for drawn in models for x in in_onnx(drawn, folder))
    compare = partial(in_sql, stack.enter_context(open_engine(engine)))
    return lambda models, _: (fault for drawn in models for fault in compare(drawn))


def run_batch(seeds: range, comparisons: dict[str, Comparison], record: Record) -> None:
    models = [draw_model(k) for k in seeds if any(record.lacks(x, k) for x in comparisons)]
    for engine, compare in comparisons.items():
        if not (left := [drawn for drawn in models if record.lacks(engine, drawn.seed)]):
            continue
        with tempfile.TemporaryDirectory() as folder:
            faults = list(compare(left, Path(folder)))
        for fault in faults:
            print(f"{engine}, seed {fault.seed}: {fault.words}", flush=True)
        record.add(engine, {drawn.seed for drawn in left} - {fault.seed for fault in faults})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schemas", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--record", type=Path)
    parser.add_argument(
        "--engines", nargs="+", choices=[*USUAL_ENGINES, "spark"], default=USUAL_ENGINES
    )
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.schemas)
    record = Record(options.record)
    with ExitStack() as stack:
        comparisons = {engine: comparison(engine, stack) for engine in options.engines}
        for start in range(0, len(seeds), BATCH):
            run_batch(seeds[start : start + BATCH], comparisons, record)
            print(f"{len(seeds[: start + BATCH]):,} schemas", flush=True)
    for (engine, outcome), count in sorted(outcomes.items()):
        print(f"{engine}, in this run: {count:,} {outcome}")
    failed = {engine: sum(record.lacks(engine, k) for k in seeds) for engine in options.engines}
    for engine, count in failed.items():
        print(f"{engine}: {len(seeds) - count:,} of {len(seeds):,} schemas passed")
    return int(any(failed.values()))


if __name__ == "__main__":
    warnings.simplefilter("ignore", InputWarning)
    sys.exit(main())
