"""`glassformer pretrain`: train a GAMformer checkpoint."""

from pathlib import Path
from typing import Literal

from glassformer.cli.console import say


def pretrain(
    *,
    out: Path,
    preset: Literal["cpu", "flawed", "varied", "paper"] = "cpu",
    seed: int = 0,
    device: str = "cpu",
    n_jobs: int = 1,
    max_steps: int | None = None,
    start: Path | None = None,
) -> None:
    """Pretrain GAMformer on synthetic tables. Run it again to resume.

    Under torchrun, the processes share each batch.

    Args:
        out: The folder for the checkpoint and the state of the run.
        preset: cpu and then flawed give the shipped weights. varied goes on from them, with every
            family. paper is the published network, for a GPU.
        seed: Fixes the first weights and every table.
        device: Where the network runs: auto, cpu, cuda or mps.
        n_jobs: Threads; -1 is every core.
        max_steps: Pause after this many more steps.
        start: A checkpoint whose weights a new run begins with.
    """
    from glassformer.common.arguments import check_count, check_n_jobs
    from glassformer.common.compute import threads
    from glassformer.common.progress import progress_bar
    from glassformer.methods.gamformer.presets import PRESETS
    from glassformer.methods.gamformer.pretraining import CHECKPOINT_NAME, Run
    from glassformer.methods.gamformer.workers import joined_workers

    check_count("seed", seed, 0, 2**32 - 1)
    check_n_jobs(n_jobs)
    if max_steps is not None:
        check_count("max-steps", max_steps, 1)
    with joined_workers(device) as workers:
        run = Run(PRESETS[preset], out, seed, workers.device, start)
        if run.tasks_seen and workers.is_first:
            say(f"Resuming after {run.tasks_seen:,} tasks.")
        with threads(n_jobs), progress_bar("Pretraining", show=workers.is_first) as progress:
            run.train(max_steps, progress)
    if workers.is_first:
        state = "Finished" if run.is_finished else "Paused"
        say(f"{state} after {run.tasks_seen:,} of {run.preset.n_tasks:,} tasks.")
        say(f"To fit with it: --checkpoint {out / CHECKPOINT_NAME}")
