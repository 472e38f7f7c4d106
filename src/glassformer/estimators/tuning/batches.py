"""Running trials through joblib, a batch at a time, until the budget is spent."""

import time

import joblib

from glassformer.compute import find_device
from glassformer.estimators.tuning.advice import propose
from glassformer.estimators.tuning.problem import Problem
from glassformer.estimators.tuning.spaces import Space, as_fields
from glassformer.estimators.tuning.study import Study
from glassformer.estimators.tuning.trial import run_trial
from glassformer.namformer.bags import count_workers
from glassformer.progress import Report


def run_batches(
    problem: Problem,
    space: Space,
    study: Study,
    trials: int,
    seconds: float,
    n_jobs: int | None,
    report: Report,
) -> None:
    """A batch has a trial a worker, and the study is saved after each."""
    n_jobs = count_workers(n_jobs, problem.sample, trials, find_device(problem.device))
    own, started = as_fields(problem.settings), time.monotonic()
    with joblib.Parallel(n_jobs, batch_size=1, max_nbytes=None) as parallel:
        while (done := len(study.trials)) < trials:
            if (spent := time.monotonic() - started) >= seconds:
                break
            report(max(done / trials, spent / seconds), f"trial {done + 1}")
            count = min(joblib.effective_n_jobs(n_jobs), trials - done)
            batch = propose(space, own, study.trials, count, (study.seed + done) % 2**32)
            results = parallel(
                joblib.delayed(run_trial)(problem, changes, study.trials, seconds - spent)
                for changes in batch
            )
            study.trials += filter(None, results)
            study.save()
