"""What all of a search's trials share."""

import hashlib
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import Split
from glassformer.data.schema.feature import Feature
from glassformer.estimators.namformer import _NAMformer
from glassformer.families.objective import Objective
from glassformer.fitting.pipeline import set_task
from glassformer.fitting.problem import Problem
from glassformer.methods.namformer.method import MOST_TOKENS
from glassformer.tuning.spaces import Settings, as_fields

# The fields of a feature that a study's fingerprint holds, under the names that it has for them.
_FINGERPRINTED = {
    **{name: name for name in ("name", "kind", "levels", "special", "has_missing", "pooled")},
    "has_stray_text": "has_stray_text",
    "habit": "written_as",
}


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
        raise InputError("Every feature is monotone, so there is no network to tune.")
    [split] = method.splits(task.sample, task.family)
    objective = Objective.of(task.family, task.sample)
    return Contest(task.sample, objective, split, method.settings, seed, estimator.device)


def identity(estimator: _NAMformer, problem: Problem) -> dict[str, Any]:
    """Everything that a trial's loss depends on, as a study records it."""
    seed, structure = estimator.random_state, problem.structure
    recorded = as_fields(estimator._settings()) | {
        "data": _fingerprint(problem.sample),
        "family": repr(problem.family),
        "identify": estimator.identify,
        "random_state": seed if isinstance(seed, Integral) else None,
        "monotone": sorted(structure.monotone.items()),
    }
    if structure.monotone or len(problem.sample.features) > MOST_TOKENS:
        # These settle the mains that bypass the network.
        knots = sorted((j, axis.knots.tolist()) for j, axis in structure.axes.items())
        recorded |= {"knots": knots, "shape": estimator.shape, "pairs": structure.named_pairs}
    return recorded


def _fingerprint(sample: Sample) -> str:
    """Saved studies hold this, so the same rows must give the same one in every release."""
    features, target = [_spelled(feature) for feature in sample.features], sample.target
    digest = hashlib.sha256(f"features({', '.join(features)}{',' * (len(features) == 1)})".encode())
    arrays = {"values": sample.values, "target": target.value, "weight": target.weight}
    optional = {"groups": target.groups, "time": sample.time, "exposure": target.exposure}
    for name, array in (arrays | {"offset": target.offset} | optional | {"settled": None}).items():
        digest.update(name.encode())
        digest.update(b"None" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _spelled(feature: Feature) -> str:
    parts = (f"{label}={getattr(feature, name)!a}" for label, name in _FINGERPRINTED.items())
    return f"Feature({', '.join(parts)})"
