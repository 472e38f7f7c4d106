"""A whole NAMformer fit: from training rows to tables and a remainder."""

from dataclasses import dataclass, replace
from functools import partial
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
from glassformer.methods.namformer.blend import networks_share
from glassformer.methods.namformer.bypass import Bypass, fit_bypass
from glassformer.methods.namformer.direct import Direct, fit_direct
from glassformer.methods.namformer.ensemble import Ensemble, NetworkRemainder
from glassformer.methods.namformer.identify import by_shape_heads
from glassformer.methods.namformer.mains import fit_mains
from glassformer.methods.namformer.many_rows import beyond_the_limit
from glassformer.methods.namformer.projection import project, share_left
from glassformer.methods.namformer.settings import Training, Transformer
from glassformer.model.tables import Tables
from glassformer.partitions.arrays import partitions_of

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
        """One for each bag. The paper's differ. Others share one, so their mean can be judged."""
        n_splits = self.n_bags if self.identify == "dropout" else 1
        fraction = self.training.validation_fraction
        splits = inner_splits(sample, n_splits, fraction, self.rng, family.strata)
        return splits * (self.n_bags // n_splits)

    def bypass(self, sample: Sample, family: Family, structure: Structure) -> Bypass:
        return fit_bypass(sample, family, structure, self.most_features)

    def draft(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> Draft:
        is_within = len(sample) <= self.training.max_rows and not partitions_of(sample.values)
        if is_within or self.sees_every_row(sample):
            return self._on_all(sample, family, structure, progress)
        on_some = partial(self._on_all, family=family, progress=progress)
        progress(0.0, "fitting the tables to all rows")
        return beyond_the_limit(sample, family, structure, self.training.max_rows, on_some)

    def sees_every_row(self, sample: Sample) -> bool:
        """A sample of tied rows would cut groups and risk sets, and shape heads are the tables."""
        return sample.are_rows_tied or self.identify == "dropout"

    def _on_all(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> Draft:
        """The networks' tables are the mains' prior means, in the model and in each fold."""
        bypass = self.bypass(sample, family, structure)
        inner, guides = _without_networks(sample, family), cast(list[Tables], [])
        is_paper = self.identify == "dropout"
        if bypass.others:
            own = structure.select(bypass.others) if bypass.mains else structure
            fit = self._shape_heads if is_paper else self._projected
            inner, guides = fit(bypass.leave(sample), family, own, progress)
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

        settled, gam, weight = bypass, None if bypass.mains else inner.gam, sample.target.weight
        if designed := sorted(structure.fixed | structure.random):
            # The networks have seen the rows, so they have no say in an estimate that is signed.
            gam = fit_tables(bypass.join(inner.tables), sample, family, structure)
            settled = bypass.taking(as_tables(gam), designed)
        draft = fitted(inner.tables, inner.score, slice(None), settled, held + designed)
        draft = replace(draft, gam=gam, variances=variance_components(gam) if gam else {})
        parts = [
            fitted(guide, score, split.train, bypass, held)
            for guide, (split, score) in zip(guides, inner.folds, strict=True)
        ]
        folds = [Fold(x.split, part.score) for x, part in zip(inner.folds, parts, strict=True)]
        if inner.remainder is None:
            return draft
        ratio = deviation(inner.score, weight) / (deviation(draft.score, weight) or np.inf)
        remainder, share = inner.remainder.among(bypass.others), inner.remainder_share * ratio**2
        draft = replace(draft, folds=folds, fold_tables=None if is_paper else parts[0].tables)
        return replace(draft, remainder=remainder, remainder_share=min(share, 1.0))

    def _projected(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> tuple[Draft, list[Tables]]:
        """The blend as tables and a remainder, and the fold's own tables."""
        # On a small table the choice of held-out rows moves a fit more than the networks' starts.
        splits = replace(self, rng=np.random.default_rng(0)).splits(sample, family)
        objective = Objective.of(family, sample)
        (train, held_out), intercept, scale = splits[0], objective.intercept, objective.scale
        early = fit_direct(sample, family, structure, train)
        bags = self._train(sample, objective, places_of(splits, early, True), progress)
        judged = np.mean([bag.judged_score for bag in bags], axis=0)
        share = networks_share(objective.take(held_out), judged[held_out], early.score[held_out])

        def blend(own: np.ndarray, direct: Direct) -> np.ndarray:
            return intercept + scale * (share * own + (1 - share) * direct.score)

        progress(1.0, "writing the tables")
        fold = Fold(splits[0], blend(judged, early))
        guide, _ = project(early.gam, fold.score[early.rows], sample.take(early.rows).target)
        direct = fit_direct(sample, family, structure)
        score = blend(np.mean([bag.score for bag in bags], axis=0), direct)
        tables, move = project(direct.gam, score, sample.target)
        rest = _scaled(direct.tables, (1 - share) * scale)
        remainder = self._remainder(bags, tables, intercept, share * scale, rest)
        return Draft(tables, score, [fold], remainder, share_left(move, score), direct.gam), [guide]

    def _shape_heads(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> tuple[Draft, list[Tables]]:
        """As in the paper they stand alone, and end on all rows only if none saw the latest."""
        objective, splits = Objective.of(family, sample), self.splits(sample, family)
        places = places_of(splits, None, sample.time is not None)
        bags = self._train(sample, objective, places, progress)
        intercept, scale = objective.intercept, objective.scale
        folds = [Fold(bag.split, intercept + scale * bag.judged_score) for bag in bags]
        score = intercept + scale * np.mean([bag.score for bag in bags], axis=0)
        progress(1.0, "writing the tables")
        tables, share = by_shape_heads(sample, score, structure, bags, scale)
        remainder = self._remainder(bags, tables, intercept, scale)
        return Draft(tables, score, folds, remainder, share), [tables] * len(folds)

    def _train(
        self, sample: Sample, objective: Objective, places: list[Place], progress: Progress
    ) -> list[Bag]:
        running = self.settings, self.rng, self.device, self.n_jobs, progress
        return fit_bags(sample, objective, places, *running)

    def _remainder(
        self,
        bags: list[Bag],
        tables: Tables,
        intercept: np.ndarray,
        scale: float,
        direct: Tables | None = None,
    ) -> NetworkRemainder:
        networks = tuple(bag.network for bag in bags)
        ensemble = Ensemble(networks, replace(self.network), intercept, scale, direct)
        return NetworkRemainder(ensemble, tables, tuple(range(len(tables.mains))))


def _scaled(tables: Tables, factor: float) -> Tables:
    mains = tuple(replace(main, values=factor * main.values) for main in tables.mains)
    pairs = tuple(replace(pair, values=factor * pair.values) for pair in tables.pairs)
    return Tables(factor * tables.intercept, mains, pairs)


def _without_networks(sample: Sample, family: Family) -> Draft:
    """Where every feature bypasses them."""
    intercept = Objective.of(family, sample).intercept
    return Draft(Tables(intercept, ()), np.tile(intercept, (len(sample), 1)))


def _refitted(tables: Tables, sample: Sample, structure: Structure) -> np.ndarray:
    """The score of the terms that `fit_mains` moves."""
    return replace(tables, pairs=tables.pairs[: len(structure.spatial)]).score(sample.values)


def places_of(
    splits: list[Split], direct: Direct | None, ends_on_all_rows: bool = False
) -> list[Place]:
    beside = None if direct is None else direct.score
    return [Place(k, split, beside, ends_on_all_rows) for k, split in enumerate(splits)]
