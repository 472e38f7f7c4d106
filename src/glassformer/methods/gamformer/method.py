"""A whole GAMformer fit: forward passes, and no gradient step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from glassformer.common.progress import Progress
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import Split, inner_splits, split_by_content
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective
from glassformer.methods.draft import Draft, Fold
from glassformer.methods.gamformer.backbones.base import Backbone, require_finite
from glassformer.methods.gamformer.episode import lay_out
from glassformer.model.tables import Tables
from glassformer.smoothing.basis import Basis
from glassformer.smoothing.mains import as_tables
from glassformer.smoothing.pairs.grid import Features, PairGrid
from glassformer.smoothing.pairs.purify import add_pairs
from glassformer.smoothing.pairs.search import choose_pairs, settle_pairs
from glassformer.smoothing.structure import Structure

# The paper's appendix F: the numbers of pairs to try, as ratios to the number of features.
_PAIR_RATIOS = (0.01, 0.05, 0.1, 0.2, 0.4, 0.8, 0.9)
_PRICE_OF_A_PAIR = 1.0  # in nats of held-out likelihood


@dataclass(frozen=True)
class GAMformer:
    family: Family
    backbone: Backbone
    validation_folds: int | None
    rng: np.random.Generator
    progress: Progress

    def __call__(self, sample: Sample, structure: Structure) -> Draft:
        self.progress(0.0, "writing the tables")
        tables, folds = self._fit(sample, structure)
        if self.validation_folds is not None:
            folds = self._cross_validate(sample, structure, self.validation_folds)
        return Draft(tables, tables.score(sample.values), folds)

    def _fit(self, sample: Sample, structure: Structure) -> tuple[Tables, list[Fold]]:
        objective, basis = self._lay_out(sample, structure)
        grid = PairGrid(basis.rows, objective.weight)
        coefficients, folds = self._forward(basis, objective), []
        pairs: Sequence[Features] = []
        if structure.pairs != "auto":
            pairs = settle_pairs(grid, structure.pairs, objective, basis.design @ coefficients)
        elif split := split_by_content(sample, basis.rows, stratify=self.family.has_classes):
            pairs, score = self._choose_pairs(sample, structure, split, grid, objective)
            folds = [Fold(split, objective.intercept + objective.scale * score)]
        fits = grid.sweep(pairs, objective, basis.design @ coefficients)
        if pairs:
            # With the pairs out of the noise, the network can draw the mains more finely.
            coefficients = self._forward(basis, objective.shifted(fits.score))
            fits = grid.sweep(pairs, objective, basis.design @ coefficients, fits)
        mains = as_tables(basis, coefficients, objective)
        return add_pairs(mains, grid, fits, objective.scale), folds

    def _lay_out(self, sample: Sample, structure: Structure) -> tuple[Objective, Basis]:
        objective = EmpiricalObjective.around(Objective.of(self.family, sample), sample)
        return objective, lay_out(self.backbone, sample, objective, structure)

    def _forward(self, basis: Basis, objective: Objective) -> np.ndarray:
        if not objective.scale:
            return np.zeros((basis.size, self.family.n_scores))
        with torch.inference_mode():
            coefficients = self.backbone(basis, objective)[-1].cpu().double().numpy()
        require_finite(coefficients)
        return coefficients

    def _choose_pairs(
        self, sample: Sample, structure: Structure, split: Split, grid: PairGrid, whole: Objective
    ) -> tuple[list[Features], np.ndarray]:
        objective, basis = self._lay_out(sample.take(split.train), structure)
        mains = as_tables(basis, self._forward(basis, objective), objective)
        score = (mains.score(sample.values) - whole.intercept) / (whole.scale or 1.0)
        train, held_out = whole.only(split.train), whole.only(split.held_out)
        counts = [round(ratio * len(sample.features)) for ratio in _PAIR_RATIOS]
        price = _PRICE_OF_A_PAIR * grid.noise(held_out, score).mean()
        return choose_pairs(grid, "auto", counts, train, held_out, score, price)

    def _cross_validate(self, sample: Sample, structure: Structure, n_folds: int) -> list[Fold]:
        """One more fit a fold. With `time` there is one fold: the latest."""
        n_splits, folds = n_folds if sample.time is None else 1, []
        stratify = self.family.has_classes
        for k, split in enumerate(
            inner_splits(sample, n_splits, 1 / n_folds, self.rng, stratify=stratify), start=1
        ):
            self.progress(k / (n_splits + 1), f"validation fold {k} of {n_splits}")
            tables, _ = self._fit(sample.take(split.train), structure)
            folds.append(Fold(split, tables.score(sample.values)))
        return folds
