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
from glassformer.methods.namformer.bags import Bag, Place, fit_bags
from glassformer.methods.namformer.blend import (
    DirectMains,
    fit_direct_mains,
    mean_tables,
    networks_share,
)
from glassformer.methods.namformer.ensemble import Ensemble, NetworkRemainder
from glassformer.methods.namformer.identify import by_projection, by_shape_heads
from glassformer.methods.namformer.settings import Training, Transformer
from glassformer.methods.namformer.thin_levels import with_probed_levels
from glassformer.smoothing.structure import Structure

_PROJECTION_HELD_OUT = 0.2
# A pair is worth a reader's time if it is worth this share of the loss, and this many nats.
_LEAST_SHARE_OF_LOSS, _LEAST_NATS = 3e-4, 2.0
# Attention costs the square of the tokens. Further features keep their mains, and get no token.
MOST_TOKENS, MOST_NARROW_TOKENS = 64, 128


@dataclass(frozen=True)
class NAMformer:
    network: Transformer
    training: Training
    n_bags: int
    identify: Literal["projection", "dropout"]
    rng: np.random.Generator
    device: torch.device
    n_jobs: int | None
    enough_held_out = 200

    @property
    def most_features(self) -> int:
        return MOST_NARROW_TOKENS if self.network.token_width else MOST_TOKENS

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

    def direct_mains(
        self, sample: Sample, family: Family, splits: list[Split]
    ) -> list[DirectMains]:
        """One fit a split. The paper's shape heads stand alone, and get none."""
        return fit_direct_mains(sample, family, splits) if self.identify == "projection" else []

    def draft(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> Draft:
        objective = Objective.of(family, sample)
        bags, direct = self._train(sample, family, self.splits(sample, family), progress)
        share = networks_share(objective, [bag.score for bag in bags], direct) if direct else 1.0
        ensemble, folds = self._blend(bags, direct, objective, share)
        least_gain, final = _least_gain(bags, objective), folds
        if sample.time is not None:
            bags, direct = self._train_on_every_row(bags, sample, family, progress)
            ensemble, final = self._blend(bags, direct, objective, share)
        score = np.mean([fold.score for fold in final], axis=0)
        progress(1.0, "writing the tables")
        [split] = inner_splits(sample, 1, _PROJECTION_HELD_OUT, self.rng, family.strata)
        if self.identify == "projection":
            tables, share = by_projection(sample, family, score, split, structure, least_gain)
            if family.follows_wild_targets:
                tables = with_probed_levels(tables, ensemble.score, sample)
        else:
            tables, share = by_shape_heads(sample, score, split, structure, bags, objective.scale)
        remainder = NetworkRemainder(ensemble, tables, tuple(range(len(sample.features))))
        return Draft(tables, score, folds, remainder, share)

    def _train(
        self, sample: Sample, family: Family, splits: list[Split], progress: Progress
    ) -> tuple[list[Bag], list[DirectMains]]:
        objective, direct = Objective.of(family, sample), self.direct_mains(sample, family, splits)
        running = self.settings, self.rng, self.device, self.n_jobs, progress
        return fit_bags(sample, objective, places_of(splits, direct), *running), direct

    def _train_on_every_row(
        self, bags: list[Bag], sample: Sample, family: Family, progress: Progress
    ) -> tuple[list[Bag], list[DirectMains]]:
        """For as long as these bags trained. With `time` they all held out the latest rows."""
        n_epochs = round(float(np.mean([bag.n_epochs for bag in bags])))
        again = replace(self, training=replace(self.training, max_epochs=n_epochs))
        splits = [Split(np.arange(len(sample)), bag.split.held_out) for bag in bags]
        return again._train(sample, family, splits, progress)

    def _blend(
        self, bags: list[Bag], direct: list[DirectMains], objective: Objective, share: float
    ) -> tuple[Ensemble, list[Fold]]:
        intercept, scale = objective.intercept, share * objective.scale
        scores = [intercept + scale * bag.score for bag in bags]
        rest = (1 - share) * objective.scale
        for score, mains in zip(scores, direct, strict=False):
            score += rest * mains.score
        networks, tables = tuple(bag.network for bag in bags), mean_tables(direct, rest)
        folds = [Fold(bag.split, score) for bag, score in zip(bags, scores, strict=True)]
        return Ensemble(networks, replace(self.network), intercept, scale, tables), folds


def places_of(splits: list[Split], direct: list[DirectMains]) -> list[Place]:
    return [Place(k, split, direct[k].score if direct else None) for k, split in enumerate(splits)]


def _least_gain(bags: list[Bag], objective: Objective) -> float:
    """The share of the score's variance that a pair must explain to matter beside the noise."""
    score, n_rows = np.mean([bag.score for bag in bags], axis=0), objective.weight.sum()
    losses = [objective.take(b.split.held_out).mean_loss(b.held_out_score) for b in bags]
    nat = objective.dispersion(score, 1) / n_rows
    least_loss = max(_LEAST_SHARE_OF_LOSS * float(np.mean(losses)), _LEAST_NATS * nat)
    variance = deviation(score, objective.weight) ** 2 * score.shape[1]
    return least_loss / (objective.curvature(score).sum() / n_rows * variance / 2 + 1e-300)
