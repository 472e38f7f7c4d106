"""Optuna's sampling and pruning of trials.

Each answer is worked out afresh from the finished trials. So a resumed search goes on as an
unbroken one would, and a worker on another machine needs no shared storage.
"""

from collections.abc import Callable, Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.trial import FrozenTrial, TrialState, create_trial

from glassformer.tuning.spaces import Changes, Range, Space
from glassformer.tuning.study import Trial

_RANDOM_TRIALS = 8
_UNPRUNED_TRIALS, _UNPRUNED_EPOCHS = 4, 5


def propose(
    space: Space, own: Changes, finished: Sequence[Trial], count: int, seed: int
) -> list[Changes]:
    """The next trials, from a tree-structured Parzen estimator. `own` is what they change."""
    distributions = {name: _distribution(values) for name, values in space.searched.items()}
    sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
    study = _empty_study(sampler=sampler)
    for trial in finished:
        point = _encode(space, own | trial.changes)
        known = {name: distributions[name] for name in point}
        study.add_trial(_for_optuna(trial, params=point, distributions=known))
    first: list[Changes] = [{}] if space.starts_with_own and not finished else []
    points = (study.ask(distributions).params for _ in range(count - len(first)))
    return first + [space.fixed | _decode(space, point) for point in points]


def median_rule(finished: Sequence[Trial]) -> Callable[[int, float], bool]:
    """From an epoch and a trial's loss there, whether it trails the complete trials' median."""
    study = _empty_study(pruner=optuna.pruners.MedianPruner(_UNPRUNED_TRIALS, _UNPRUNED_EPOCHS))
    study.add_trials(_for_optuna(trial) for trial in finished if trial.state == "complete")
    running = study.ask()

    def is_hopeless(epoch: int, loss: float) -> bool:
        running.report(loss, epoch)
        return running.should_prune()

    return is_hopeless


def _empty_study(**parts: Any) -> optuna.Study:
    """Optuna would announce each one in the log."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(**parts)
    finally:
        optuna.logging.set_verbosity(verbosity)


def _for_optuna(trial: Trial, **point: Any) -> FrozenTrial:
    return create_trial(
        state=TrialState.COMPLETE if trial.state == "complete" else TrialState.PRUNED,
        value=trial.losses[-1] if trial.losses else None,
        intermediate_values=dict(enumerate(trial.losses, start=1)),
        **point,
    )


def _distribution(values: Range | list[Any]) -> BaseDistribution:
    """A choice goes by its position, since Optuna's own choices cannot be lists."""
    if isinstance(values, Range):
        return FloatDistribution(values.low, values.high, log=values.log)
    return CategoricalDistribution(range(len(values)))


def _encode(space: Space, settings: Changes) -> dict[str, float]:
    """The estimator's own settings may lie outside the space: those are left out."""
    point = {}
    for name, values in space.searched.items():
        if isinstance(values, Range):
            if values.low <= settings[name] <= values.high:
                point[name] = settings[name]
        elif settings[name] in values:
            point[name] = values.index(settings[name])
    return point


def _decode(space: Space, point: dict[str, Any]) -> Changes:
    return {
        name: point[name] if isinstance(values, Range) else values[point[name]]
        for name, values in space.searched.items()
    }
