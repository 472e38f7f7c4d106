"""A whole NAMformer fit: from training rows to tables and a remainder."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch

from glassformer.additive.model import Estimate
from glassformer.additive.profiles import profile_features
from glassformer.data.binning import bin_rows
from glassformer.data.sample import Sample
from glassformer.data.splits import inner_splits
from glassformer.families.base import Family
from glassformer.families.measures import measure_held_out
from glassformer.families.objective import Objective
from glassformer.namformer.bags import fit_bags
from glassformer.namformer.ensemble import Ensemble, NetworkRemainder
from glassformer.namformer.identify import by_projection, by_shape_heads
from glassformer.namformer.settings import Training, Transformer
from glassformer.progress import Report

_PROJECTION_HELD_OUT = 0.2


@dataclass(frozen=True)
class Plan:
    network: Transformer
    training: Training
    n_bags: int
    identify: Literal["projection", "dropout"]


def fit_namformer(
    sample: Sample,
    family: Family,
    plan: Plan,
    rng: np.random.Generator,
    device: torch.device,
    report: Report,
) -> tuple[Estimate, dict[str, float]]:
    """The estimate, and its validation scores."""
    projects, stratify = plan.identify == "projection", family.has_classes
    training = replace(plan.training, feature_dropout=0.0) if projects else plan.training
    objective = Objective.of(family, sample)
    splits = inner_splits(sample, plan.n_bags, training.validation_fraction, rng, stratify=stratify)
    bags = fit_bags(sample, objective, splits, (plan.network, training), rng, device, report)
    ensemble = Ensemble(bags, replace(plan.network), objective.intercept, objective.scale)

    report(1.0, "writing the tables")
    ensemble, score = _rebalance(ensemble, sample, family)
    if projects:
        [split] = inner_splits(sample, 1, _PROJECTION_HELD_OUT, rng, stratify=stratify)
        tables, share = by_projection(sample, score, split)
    else:
        tables, share = by_shape_heads(sample, score, ensemble, splits)
    rows = bin_rows(sample.values, [main.axis for main in tables.mains])
    profiles = profile_features(tables, rows, score, sample.weight)

    out_of_bag = [
        (split.held_out, replace(ensemble, bags=(bag,)).score(sample.values[split.held_out]))
        for bag, split in zip(bags, splits, strict=True)
    ]
    estimate = Estimate(tables, profiles, NetworkRemainder(ensemble, tables), share)
    return estimate, measure_held_out(family, sample, out_of_bag)


def _rebalance(ensemble: Ensemble, sample: Sample, family: Family) -> tuple[Ensemble, np.ndarray]:
    """Refit the intercept, which early stopping and averaging leave a little off; and score."""
    score = ensemble.score(sample.values)
    if family.n_scores > 1 or not ensemble.scale:
        return ensemble, score
    shift = family.intercept(sample.target, sample.weight, sample.offset + score[:, 0])
    return replace(ensemble, intercept=ensemble.intercept + shift), score + shift
