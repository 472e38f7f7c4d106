"""A whole NAMformer fit: from training rows to tables and a remainder."""

from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np
import torch

from glassformer.common.progress import Progress
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import Split, inner_splits
from glassformer.families.base import Family
from glassformer.families.objective import Objective, deviation
from glassformer.gam.mains import fit_tables
from glassformer.gam.structure import Structure
from glassformer.gam.tables import as_tables, variance_components
from glassformer.methods.draft import Draft, Fold
from glassformer.methods.namformer.bags import Bag, Place, fit_bags
from glassformer.methods.namformer.blend import (
    DirectMains,
    fit_direct_mains,
    mean_tables,
    networks_share,
)
from glassformer.methods.namformer.bypass import Bypass, fit_bypass
from glassformer.methods.namformer.ensemble import Ensemble, NetworkRemainder
from glassformer.methods.namformer.identify import by_projection, by_shape_heads
from glassformer.methods.namformer.mains import fit_mains
from glassformer.methods.namformer.settings import Training, Transformer
from glassformer.model.tables import Tables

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

    def bypass(self, sample: Sample, family: Family, structure: Structure) -> Bypass:
        return fit_bypass(sample, family, structure, self.most_features)

    def draft(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> Draft:
        """The networks' tables are the mains' prior means, in the model and in each fold."""
        bypass = self.bypass(sample, family, structure)
        inner, guides = _without_networks(sample, family), cast(list[Tables], [])
        if bypass.others:
            own = structure.select(bypass.others)
            inner, guides = self._networks(bypass.leave(sample), family, own, progress)
        is_paper = self.identify == "dropout"
        held = [j for j in bypass.others if is_paper and j not in structure.smooth]

        def fitted(
            guide: Tables,
            score: np.ndarray,
            rows: np.ndarray | slice,
            bypass: Bypass,
            held: list[int],
        ) -> Draft:
            before, whole = bypass.join(guide), score + bypass.score(sample.values)
            part = sample.take(rows)
            after = fit_mains(before, whole[rows], part, family, structure, bypass, held)
            new, old = (_refitted(each, sample, structure) for each in (after, before))
            whole = whole + new - old
            shift = family.balance(part.target.value, part.target.weight, whole[rows] + part.base)
            return Draft(after, whole).shifted(shift)

        settled, gam, weight = bypass, None, sample.target.weight
        if designed := sorted(structure.fixed | structure.random):
            # The networks have seen the rows, so they have no say in an estimate that is signed.
            gam = fit_tables(bypass.join(inner.tables), sample, family, structure)
            settled = bypass.taking(as_tables(gam), designed)
        draft = fitted(inner.tables, inner.score, slice(None), settled, held + designed)
        draft = replace(draft, gam=gam, variances=variance_components(gam) if gam else {})
        folds = [
            Fold(split, fitted(guide, score, split.train, bypass, held).score)
            for guide, (split, score) in zip(guides, inner.folds, strict=True)
        ]
        if inner.remainder is None:
            return draft
        ratio = deviation(inner.score, weight) / (deviation(draft.score, weight) or np.inf)
        remainder, share = inner.remainder.among(bypass.others), inner.remainder_share * ratio**2
        return replace(draft, folds=folds, remainder=remainder, remainder_share=min(share, 1.0))

    def _networks(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> tuple[Draft, list[Tables]]:
        """Their score as tables and a remainder, and each fold's own tables."""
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
        if self.identify == "projection":
            projection = by_projection(sample, objective, score, structure, least_gain)
            tables, share = projection.tables, projection.share
            guides = [projection.of_another(fold.score) for fold in folds]
        else:
            tables, share = by_shape_heads(sample, score, structure, bags, objective.scale)
            guides = [tables] * len(folds)
        remainder = NetworkRemainder(ensemble, tables, tuple(range(len(sample.features))))
        return Draft(tables, score, folds, remainder, share), guides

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


def _without_networks(sample: Sample, family: Family) -> Draft:
    """Where every feature bypasses them."""
    intercept = Objective.of(family, sample).intercept
    return Draft(Tables(intercept, ()), np.tile(intercept, (len(sample), 1)))


def _refitted(tables: Tables, sample: Sample, structure: Structure) -> np.ndarray:
    """The score of the terms that `fit_mains` moves."""
    return replace(tables, pairs=tables.pairs[: len(structure.spatial)]).score(sample.values)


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
