"""A whole NAMformer fit: from training rows to tables and a remainder."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch

from glassformer.common.progress import Progress
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import Split, inner_splits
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
# Attention costs the square of the tokens. Further features keep their mains, and get no token.
MOST_TOKENS = 64


@dataclass(frozen=True)
class NAMformer:
    network: Transformer
    training: Training
    n_bags: int
    identify: Literal["projection", "dropout"]
    rng: np.random.Generator
    device: torch.device
    n_jobs: int | None
    most_features = MOST_TOKENS
    enough_held_out = 200

    @property
    def is_polished(self) -> bool:
        return self.identify == "projection"

    @property
    def settings(self) -> tuple[Transformer, Training]:
        """As the networks get them. Feature dropout serves only to identify the shape heads."""
        if self.identify == "dropout":
            return self.network, self.training
        return self.network, replace(self.training, feature_dropout=0.0)

    def splits(self, sample: Sample, family: Family) -> list[Split]:
        """One for each bag."""
        fraction = self.training.validation_fraction
        return inner_splits(sample, self.n_bags, fraction, self.rng, family.strata)

    def draft(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> Draft:
        objective, splits = Objective.of(family, sample), self.splits(sample, family)
        bags = fit_bags(
            sample, objective, splits, self.settings, self.rng, self.device, self.n_jobs, progress
        )
        intercept, scale = objective.intercept, objective.scale
        ensemble = Ensemble(tuple(b.network for b in bags), replace(self.network), intercept, scale)
        folds = [Fold(bag.split, intercept + scale * bag.score) for bag in bags]
        score = np.mean([fold.score for fold in folds], axis=0)
        progress(1.0, "writing the tables")
        [split] = inner_splits(sample, 1, _PROJECTION_HELD_OUT, self.rng, family.strata)
        if self.identify == "projection":
            least_gain = _least_gain(bags, objective)
            tables, share = by_projection(sample, family, score, split, structure, least_gain)
        else:
            tables, share = by_shape_heads(sample, score, split, structure, bags, scale)
        remainder = NetworkRemainder(ensemble, tables, tuple(range(len(sample.features))))
        return Draft(tables, score, folds, remainder, share)


def _least_gain(bags: list[Bag], objective: Objective) -> float:
    """The share of the score's variance that a pair must explain to matter beside the noise."""
    score, n_rows = np.mean([bag.score for bag in bags], axis=0), objective.weight.sum()
    losses = [objective.take(b.split.held_out).mean_loss(b.held_out_score) for b in bags]
    nat = objective.dispersion(score, 1) / n_rows
    least_loss = max(_LEAST_SHARE_OF_LOSS * float(np.mean(losses)), _LEAST_NATS * nat)
    variance = deviation(score, objective.weight) ** 2 * score.shape[1]
    return least_loss / (objective.curvature(score).sum() / n_rows * variance / 2 + 1e-300)
