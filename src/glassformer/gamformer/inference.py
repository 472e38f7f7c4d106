"""A whole GAMformer fit: one forward pass, and no gradient step."""

import numpy as np
import torch

from glassformer.additive.model import Estimate
from glassformer.additive.profiles import profile_features
from glassformer.additive.terms import Tables
from glassformer.data.sample import Sample
from glassformer.data.splits import inner_splits
from glassformer.families.base import Family
from glassformer.families.measures import measure_held_out
from glassformer.families.objective import Objective
from glassformer.gamformer.backbones.base import Backbone, require_finite
from glassformer.gamformer.episode import lay_out
from glassformer.gamformer.real_rows import RealObjective
from glassformer.progress import Report


def fit_gamformer(sample: Sample, family: Family, backbone: Backbone) -> Estimate:
    objective = RealObjective.around(Objective.of(family, sample), sample)
    basis = lay_out(backbone, sample, objective)
    coefficients = np.zeros((basis.size, family.n_scores))
    if objective.scale:
        with torch.inference_mode():
            coefficients = objective.scale * backbone(basis, objective)[-1].cpu().double().numpy()
    require_finite(coefficients)
    intercept = objective.intercept + coefficients[-1]
    tables = Tables.centred(intercept, basis.tables(coefficients), basis.rows, objective.weight)
    score = basis.design @ coefficients
    return Estimate(tables, profile_features(tables, basis.rows, score, objective.weight))


def cross_validate(
    sample: Sample,
    family: Family,
    backbone: Backbone,
    n_folds: int,
    rng: np.random.Generator,
    report: Report,
) -> dict[str, float]:
    """Validation scores, from one more pass a fold. With `time` there is one fold: the latest."""
    n_splits = n_folds if sample.time is None else 1
    held_out = []
    for k, split in enumerate(
        inner_splits(sample, n_splits, 1 / n_folds, rng, stratify=family.has_classes)
    ):
        report((k + 1) / (n_splits + 1), f"validation fold {k + 1} of {n_splits}")
        tables = fit_gamformer(sample.take(split.train), family, backbone).tables
        held_out.append((split.held_out, tables.score(sample.values[split.held_out])))
    return measure_held_out(family, sample, held_out)
