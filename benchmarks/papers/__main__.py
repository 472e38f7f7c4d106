"""Run every experiment at its default size: python -m benchmarks.papers FOLDER

Each is also a command of its own, whose --help lists the sizes that it takes.
"""

import time
from importlib import import_module
from pathlib import Path

from benchmarks.papers._running import command

EXPERIMENTS = (
    *("shape_recovery", "embeddings", "stability", "shape_heads", "namformer_scores"),
    *("training_size", "imbalance", "label_noise", "gamformer_scores", "support2_shapes"),
)


def main(folder: Path) -> None:
    """Fits and plots go to the folder, and a rerun resumes. After a change, name a new one."""
    for name in EXPERIMENTS:
        started = time.process_time()
        import_module(f"benchmarks.papers.{name}").main(folder)
        print(f"\n{name} took {time.process_time() - started:.0f} CPU seconds.", flush=True)


if __name__ == "__main__":
    command(main)
