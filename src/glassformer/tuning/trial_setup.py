"""The rows, splits, settings and seed that all of a search's trials share."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.data.grid.sample import Sample
from glassformer.estimators.namformer import _NAMformer
from glassformer.families.objective import Objective
from glassformer.fitting.problem import Problem
from glassformer.methods.namformer.bags import Place, pack_size
from glassformer.methods.namformer.direct import fit_direct
from glassformer.methods.namformer.method import MOST_TOKENS, places_of
from glassformer.model_file.parameters import parameter_json
from glassformer.tuning.spaces import Changes, Settings, as_fields, changed

_DESIGN = ("fixed", "random", "lines", "spatial", "extrapolated")


@dataclass(frozen=True, eq=False)
class TrialSetup:
    """With the same splits and seed, less of the difference between two trials is luck."""

    sample: Sample
    objective: Objective
    places: list[Place]
    settings: Settings
    seed: int
    device: str


def set_up_trials(estimator: _NAMformer, problem: Problem, seed: int, fixed: Changes) -> TrialSetup:
    """The task that the estimator's first pack gets in a fit: some features may bypass it.

    `fixed` holds in every trial. Networks of full width are judged one at a time and unblended, as
    in the paper.
    """
    network, training = changed(estimator._settings(), fixed)
    method = estimator._method(np.random.default_rng(seed))
    method = replace(method, network=network, training=training)
    bypass = method.bypass(problem.sample, problem.family, problem.structure)
    if not bypass.others:
        raise InputError(
            "Every feature is monotone, fixed, random or a line, so there is no network to tune."
        )
    sample, family = bypass.leave(problem.sample), problem.family
    splits = replace(method, n_bags=pack_size(sample, network)).splits(sample, family)
    direct, structure = None, problem.structure.select(bypass.others)
    if network.token_width and method.identify == "projection":
        direct = fit_direct(sample, family, structure, splits[0].train)
    places, objective = places_of(splits, direct), Objective.of(family, sample)
    return TrialSetup(sample, objective, places, method.settings, seed, estimator.device)


def identity(estimator: _NAMformer, problem: Problem) -> dict[str, Any]:
    """What a trial's loss depends on besides the rows, as a study records it."""
    seed, structure = estimator.random_state, problem.structure
    recorded = as_fields(estimator._settings()) | {
        "family": repr(problem.family),
        "identify": estimator.identify,
        "random_state": seed if isinstance(seed, Integral) else None,
        "monotone": sorted(structure.monotone.items()),
    }
    del recorded["max_rows"]  # a trial sees every row
    # The fingerprint does not see these.
    recorded |= {k: parameter_json(getattr(estimator, k, None)) for k in ("ordered", "cyclic")}
    if (cap := getattr(estimator, "cap", None)) is not None:
        recorded["cap"] = float(cap)
    roles = {name: sorted(getattr(structure, name)) for name in _DESIGN}
    recorded["design"] = roles if any(roles.values()) else None
    if structure.monotone or any(roles.values()) or len(problem.sample.features) > MOST_TOKENS:
        # These settle the mains that bypass the network.
        knots = parameter_json(estimator.knots)
        recorded |= {"knots": knots, "shape": estimator.shape, "pairs": structure.named_pairs}
    return recorded
