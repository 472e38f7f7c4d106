"""What all of a search's trials share."""

import hashlib
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import Split, inner_splits
from glassformer.estimators.namformer import MOST_TOKENS, _NAMformer
from glassformer.families.base import Family
from glassformer.families.objective import Objective
from glassformer.fitting.bypass import fit_bypass
from glassformer.smoothing.structure import Structure
from glassformer.tuning.spaces import Settings, as_fields


@dataclass(frozen=True, eq=False)
class Problem:
    """With one split and one seed, less of the difference between two trials is luck."""

    sample: Sample
    objective: Objective
    split: Split
    settings: Settings
    seed: int
    device: str


def pose(
    estimator: _NAMformer, sample: Sample, family: Family, structure: Structure, seed: int
) -> Problem:
    """The task that the estimator's networks get in a fit: some features may bypass them."""
    bypass = fit_bypass(sample, family, structure, MOST_TOKENS)
    if not bypass.others:
        raise InputError("Every feature is monotone, so there is no network to tune.")
    if bypass.mains:
        sample = sample.select(bypass.others, np.asarray(bypass.score(sample.values)))
    network, training = estimator._settings()
    if estimator.identify != "dropout":
        training = replace(training, feature_dropout=0.0)
    rng, fraction = np.random.default_rng(seed), training.validation_fraction
    [split] = inner_splits(sample, 1, fraction, rng, stratify=family.has_classes)
    objective = Objective.of(family, sample)
    return Problem(sample, objective, split, (network, training), seed, estimator.device)


def identity(
    estimator: _NAMformer, sample: Sample, family: Family, structure: Structure
) -> dict[str, Any]:
    """Everything that a trial's loss depends on, as a study records it."""
    seed = estimator.random_state
    recorded = as_fields(estimator._settings()) | {
        "data": _fingerprint(sample),
        "family": repr(family),
        "identify": estimator.identify,
        "random_state": seed if isinstance(seed, Integral) else None,
        "monotone": sorted(structure.monotone.items()),
    }
    if structure.monotone or len(sample.features) > MOST_TOKENS:
        # These shape the mains that bypass the network.
        knots = sorted((j, axis.knots.tolist()) for j, axis in structure.axes.items())
        recorded |= {"knots": knots, "shape": estimator.shape, "pairs": structure.named_pairs}
    return recorded


def _fingerprint(sample: Sample) -> str:
    digest = hashlib.sha256()
    for name, part in vars(sample).items():
        digest.update(name.encode())
        is_array = isinstance(part, np.ndarray)
        digest.update(np.ascontiguousarray(part).data if is_array else ascii(part).encode())
    return digest.hexdigest()
