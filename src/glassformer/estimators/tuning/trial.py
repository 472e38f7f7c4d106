"""One trial: a single network, judged on its held-out rows. It may run on another machine."""

import math
import time
from collections.abc import Sequence
from typing import Any

from glassformer.compute import find_device
from glassformer.estimators.tuning.advice import median_rule
from glassformer.estimators.tuning.problem import Problem
from glassformer.estimators.tuning.spaces import Changes, changed
from glassformer.estimators.tuning.study import Trial
from glassformer.namformer.bags import fit_bag


class _StopError(Exception):
    """Ends training early. Its argument is the trial's state, or None if time ran out."""


def run_trial(
    problem: Problem, changes: Changes, finished: Sequence[Trial], seconds_left: float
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
    task = problem.sample, problem.objective, problem.split, changed(problem.settings, changes)
    try:
        fit_bag(*task, problem.seed, find_device(problem.device), on_epoch=on_epoch)
    except _StopError as stop:
        (state,) = stop.args
    return state and Trial(changes, state, losses, time.monotonic() - started)
