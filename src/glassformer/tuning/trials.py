"""Running trials through joblib, a batch at a time. A trial may run on another machine."""

import math
import time
from collections.abc import Sequence
from typing import Any

import joblib

from glassformer.common.compute import find_device
from glassformer.common.progress import Progress
from glassformer.methods.namformer.bags import count_workers, fit_pack
from glassformer.tuning.advice import median_rule, propose
from glassformer.tuning.spaces import Changes, Space, as_fields, changed
from glassformer.tuning.study import Study, Trial
from glassformer.tuning.trial_setup import TrialSetup


def run_batches(
    setup: TrialSetup,
    space: Space,
    study: Study,
    trials: int,
    seconds: float,
    n_jobs: int | None,
    progress: Progress,
) -> None:
    """A batch has a trial a worker, and the study is saved after each."""
    n_jobs = count_workers(n_jobs, setup.sample, trials, find_device(setup.device))
    own, started = as_fields(setup.settings), time.monotonic()
    with joblib.Parallel(n_jobs, batch_size=1, max_nbytes=None) as parallel:
        while (done := len(study.trials)) < trials:
            if (spent := time.monotonic() - started) >= seconds:
                break
            progress(max(done / trials, spent / seconds), f"trial {done + 1}")
            count = min(joblib.effective_n_jobs(n_jobs), trials - done)
            batch = propose(space, own, study.trials, count, (study.seed + done) % 2**32)
            results = parallel(
                joblib.delayed(run_trial)(setup, changes, study.trials, seconds - spent)
                for changes in batch
            )
            study.trials += filter(None, results)
            study.save()


class _StopError(Exception):
    """Ends training early. Its argument is the trial's state, or None if time ran out."""


def run_trial(
    setup: TrialSetup, changes: Changes, finished: Sequence[Trial], seconds_left: float
) -> Trial | None:
    """None if time ran out first, so that a resumed study runs this trial again."""
    started, is_hopeless = time.monotonic(), median_rule(finished)
    losses: list[float] = []

    def on_epoch(_: int, loss: float) -> None:
        if not losses and not math.isfinite(loss):
            raise _StopError("diverged")
        losses.append(float(min([*losses[-1:], loss])))
        if is_hopeless(len(losses), losses[-1]):
            raise _StopError("pruned")
        if time.monotonic() - started > seconds_left:
            raise _StopError(None)

    state: Any = "complete"
    task = setup.sample, setup.objective, setup.places, changed(setup.settings, changes)
    try:
        fit_pack(*task, setup.seed, find_device(setup.device), on_epoch=on_epoch)
    except _StopError as stop:
        (state,) = stop.args
    return state and Trial(changes, state, losses, time.monotonic() - started)
