"""A whole NAMformer fit: from training rows to tables and a remainder."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import torch

from glassformer.common.progress import Progress
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import inner_splits
from glassformer.families.base import Family
from glassformer.families.objective import Objective, deviation
from glassformer.methods.draft import Draft, Fold
from glassformer.methods.namformer.bags import Bag, fit_bags
from glassformer.methods.namformer.ensemble import Ensemble, NetworkRemainder
from glassformer.methods.namformer.identify import by_projection, by_shape_heads
from glassformer.methods.namformer.settings import Training, Transformer
from glassformer.smoothing.structure import Structure

_PROJECTION_HELD_OUT = 0.2
# A pair is worth a reader's time if it is worth this share of the loss, and this many nats.
_LEAST_SHARE_OF_LOSS, _LEAST_NATS = 3e-4, 2.0


@dataclass(frozen=True)
class NAMformer:
    family: Family
    network: Transformer
    training: Training
    n_bags: int
    identify: Literal["projection", "dropout"]
    rng: np.random.Generator
    device: torch.device
    n_jobs: int | None
    progress: Progress

    def __call__(self, sample: Sample, structure: Structure) -> Draft:
        objective = Objective.of(self.family, sample)
        bags = self._fit_bags(sample, objective)
        networks, intercept, scale = (
            tuple(bag.network for bag in bags),
            objective.intercept,
            objective.scale,
        )
        ensemble = Ensemble(networks, replace(self.network), intercept, scale)
        folds = [Fold(bag.split, intercept + scale * bag.score) for bag in bags]
        score = np.mean([fold.score for fold in folds], axis=0)

        self.progress(1.0, "writing the tables")
        stratify = self.family.has_classes
        [split] = inner_splits(sample, 1, _PROJECTION_HELD_OUT, self.rng, stratify=stratify)
        if self.identify == "projection":
            tables, share = by_projection(
                sample, self.family, score, split, structure, _least_gain(bags, objective)
            )
        else:
            tables, share = by_shape_heads(sample, score, split, structure, bags, scale)
        return Draft(tables, score, folds, partial(NetworkRemainder, ensemble, tables), share)

    def _fit_bags(self, sample: Sample, objective: Objective) -> list[Bag]:
        training, stratify = self.training, self.family.has_classes
        if self.identify == "projection":
            training = replace(training, feature_dropout=0.0)
        fraction = training.validation_fraction
        splits = inner_splits(sample, self.n_bags, fraction, self.rng, stratify=stratify)
        settings = self.network, training
        return fit_bags(
            sample, objective, splits, settings, self.rng, self.device, self.n_jobs, self.progress
        )


def _least_gain(bags: list[Bag], objective: Objective) -> float:
    """The share of the score's variance that a pair must explain to matter beside the noise."""
    score, n_rows = np.mean([bag.score for bag in bags], axis=0), objective.weight.sum()
    losses = [objective.take(b.split.held_out).mean_loss(b.held_out_score) for b in bags]
    nat = objective.dispersion(score, 1) / n_rows
    least_loss = max(_LEAST_SHARE_OF_LOSS * float(np.mean(losses)), _LEAST_NATS * nat)
    variance = deviation(score, objective.weight) ** 2 * score.shape[1]
    return least_loss / (objective.curvature(score).sum() / n_rows * variance / 2 + 1e-300)
