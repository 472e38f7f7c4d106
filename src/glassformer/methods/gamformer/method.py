"""A whole GAMformer draft: forward passes, and no gradient step."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from glassformer.common.progress import Progress
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import split_by_content
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective
from glassformer.methods.draft import Draft, Fold
from glassformer.methods.gamformer.backbones.base import Backbone, require_finite
from glassformer.methods.gamformer.episode import lay_out
from glassformer.model.tables import Tables
from glassformer.smoothing.backfit import backfit
from glassformer.smoothing.basis import Basis
from glassformer.smoothing.mains import as_tables
from glassformer.smoothing.pairs.grid import Features, PairGrid
from glassformer.smoothing.pairs.search import choose_pairs, settle_pairs
from glassformer.smoothing.structure import Structure

# The paper's appendix F: the numbers of pairs to try, as ratios to the number of features.
_PAIR_RATIOS = (0.01, 0.05, 0.1, 0.2, 0.4, 0.8, 0.9)
_PRICE_OF_A_PAIR = 1.0  # in nats of held-out likelihood


@dataclass(frozen=True, eq=False)
class WrittenMains:
    """The mains that one forward pass writes."""

    backbone: Backbone
    basis: Basis
    coefficients: np.ndarray

    @classmethod
    def of(cls, backbone: Backbone, basis: Basis, objective: Objective) -> "WrittenMains":
        if not objective.scale:
            return cls(backbone, basis, np.zeros((basis.size, objective.family.n_scores)))
        with torch.inference_mode():
            coefficients = backbone(basis, objective)[-1].cpu().double().numpy()
        require_finite(coefficients)
        return cls(backbone, basis, coefficients)

    @cached_property
    def score(self) -> np.ndarray:
        return self.basis.design @ self.coefficients

    def refit(self, objective: Objective) -> "WrittenMains":
        return WrittenMains.of(self.backbone, self.basis, objective)

    def tables(self, objective: Objective) -> Tables:
        return as_tables(self.basis, self.coefficients, objective)


@dataclass(frozen=True)
class GAMformer:
    backbone: Backbone
    most_features = None
    enough_held_out = 5000
    is_polished = True

    def draft(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> Draft:
        progress(0.0, "writing the tables")
        objective, mains = self._write(sample, family, structure)
        grid, folds = PairGrid(mains.basis.rows, objective.weight), []
        pairs: Sequence[Features] = []
        if structure.pairs != "auto":
            pairs = settle_pairs(grid, structure.pairs, objective, mains.score)
        elif split := split_by_content(sample, mains.basis.rows, family.strata):
            score = self._tables(sample.take(split.train), family, structure).score(sample.values)
            pairs, fold = _choose_pairs(Fold(split, score), grid, objective)
            folds.append(fold)
        tables = backfit(mains, pairs, grid, objective).tables()
        return Draft(tables, tables.score(sample.values), folds)

    def _tables(self, sample: Sample, family: Family, structure: Structure) -> Tables:
        objective, mains = self._write(sample, family, structure)
        return mains.tables(objective)

    def _write(
        self, sample: Sample, family: Family, structure: Structure
    ) -> tuple[Objective, WrittenMains]:
        objective = EmpiricalObjective.of(family, sample)
        basis = lay_out(self.backbone, sample, objective, structure)
        return objective, WrittenMains.of(self.backbone, basis, objective)


def _choose_pairs(mains: Fold, grid: PairGrid, whole: Objective) -> tuple[list[Features], Fold]:
    """As many as the fold's held-out rows support, and the fold with them added."""
    score = (mains.score - whole.intercept) / (whole.scale or 1.0)
    train, held_out = whole.only(mains.split.train), whole.only(mains.split.held_out)
    counts = [round(ratio * len(grid.rows.axes)) for ratio in _PAIR_RATIOS]
    price = _PRICE_OF_A_PAIR * grid.noise(held_out, score).mean()
    pairs, score = choose_pairs(grid, "auto", counts, train, held_out, score, price)
    return pairs, Fold(mains.split, whole.intercept + whole.scale * score)
