"""What all of a search's trials share."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import Split
from glassformer.estimators.namformer import _NAMformer
from glassformer.families.objective import Objective
from glassformer.fitting.pipeline import set_task
from glassformer.fitting.problem import Problem
from glassformer.methods.namformer.method import MOST_TOKENS
from glassformer.model_file.parameters import parameter_json
from glassformer.tuning.fingerprint import fingerprint
from glassformer.tuning.spaces import Settings, as_fields


@dataclass(frozen=True, eq=False)
class Contest:
    """With one split and one seed, less of the difference between two trials is luck."""

    sample: Sample
    objective: Objective
    split: Split
    settings: Settings
    seed: int
    device: str


def set_contest(estimator: _NAMformer, problem: Problem, seed: int) -> Contest:
    """The task that the estimator's first network gets in a fit: some features may bypass it."""
    method = replace(estimator._method(np.random.default_rng(seed)), n_bags=1)
    bypass, task = set_task(problem, method)
    if not bypass.others:
        raise InputError("Every feature is monotone or has too many levels for a network to tune.")
    [split] = method.splits(task.sample, task.family)
    objective = Objective.of(task.family, task.sample)
    return Contest(task.sample, objective, split, method.settings, seed, estimator.device)


def identity(estimator: _NAMformer, problem: Problem) -> dict[str, Any]:
    """Everything that a trial's loss depends on, as a study records it."""
    seed, structure = estimator.random_state, problem.structure
    recorded = as_fields(estimator._settings()) | {
        "data": fingerprint(replace(problem.sample, target=problem.as_given)),
        "family": repr(problem.family),
        "identify": estimator.identify,
        "random_state": seed if isinstance(seed, Integral) else None,
        "monotone": sorted(structure.monotone.items()),
    }
    # The fingerprint does not see these.
    recorded |= {k: parameter_json(getattr(estimator, k, None)) for k in ("ordered", "cyclic")}
    if structure.monotone or len(problem.sample.features) > MOST_TOKENS:
        # These settle the mains that bypass the network.
        knots = sorted((j, axis.knots.tolist()) for j, axis in structure.axes.items())
        recorded |= {"knots": knots, "shape": estimator.shape, "pairs": structure.named_pairs}
    return recorded
