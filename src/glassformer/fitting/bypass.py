"""Features that bypass the method: their mains are fitted directly, and it works beside them.

A monotone feature does, so that nothing else in the score can depend on it. So does one with
very many levels, as a random intercept, and so do the weakest of a table too wide for the method.
"""

from dataclasses import dataclass, replace

import numpy as np

from glassformer.data.grid.axes import MOST_DENSE_LEVELS
from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.splits import split_by_content
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective, deviation
from glassformer.fitting.problem import Problem
from glassformer.methods.draft import Draft, Fold
from glassformer.model.edits import nearest_monotone
from glassformer.model.tables import Main, Tables
from glassformer.smoothing.basis import Basis
from glassformer.smoothing.mains import MainsFit, learn_mains
from glassformer.smoothing.monotone import constrain
from glassformer.smoothing.pairs.fast import fast_gains
from glassformer.smoothing.polish import with_forms

_MOST_KNOTS, _KNOTS_WHEN_WIDE = 48, 16


@dataclass(frozen=True, eq=False)
class Bypass:
    mains: dict[int, Main]
    others: tuple[int, ...]
    """The features that are left for the method."""

    def score(self, values: np.ndarray) -> np.ndarray | float:
        return sum(main.at(values[:, j]) for j, main in self.mains.items())

    def leave(self, problem: Problem) -> Problem:
        """The other features' problem, with these mains settled."""
        if not self.mains:
            return problem
        sample = problem.sample.select(self.others, np.asarray(self.score(problem.sample.values)))
        return replace(problem, sample=sample, structure=problem.structure.select(self.others))

    def empty_draft(self, problem: Problem) -> Draft:
        """If every feature bypasses it no method runs, but these mains still need a fold."""
        sample, family = problem.sample, problem.family
        rows = bin_rows(sample.values, [self.mains[j].axis for j in sorted(self.mains)])
        split = split_by_content(sample, rows, family.strata)
        nothing = np.zeros((len(sample), family.n_scores))
        return Draft(Tables(nothing[0], ()), nothing, [Fold(split, nothing)] if split else [])

    def join(self, inner: Draft, problem: Problem) -> Draft:
        """The draft of all features, from the method's draft of the others."""
        if not self.mains:
            return inner
        values, weight = problem.sample.values, problem.sample.target.weight
        score, share = inner.score + self.score(values), inner.remainder_share
        if share:
            share = min(share * (deviation(inner.score, weight) / deviation(score, weight)) ** 2, 1)
        # A fold's held-out rows must not have shaped these mains either.
        folds = [
            Fold(split, part + self._refitted(problem.on(split.train)).score(values))
            for split, part in inner.folds
        ]
        remainder = None if inner.remainder is None else inner.remainder.among(self.others)
        return Draft(self._joined_tables(inner.tables), score, folds, remainder, share)

    def _refitted(self, problem: Problem) -> "Bypass":
        is_wide = len(self.others) < len(_free_features(problem))
        mains = _fit_all(problem, is_wide)[0].mains
        return Bypass({j: mains[j] for j in self.mains}, self.others)

    def _joined_tables(self, inner: Tables) -> Tables:
        mains = self.mains | dict(zip(self.others, inner.mains, strict=True))
        pairs = tuple(
            replace(pair, features=(self.others[pair.features[0]], self.others[pair.features[1]]))
            for pair in inner.pairs
        )
        return Tables(inner.intercept, tuple(mains[j] for j in sorted(mains)), pairs)


def fit_bypass(problem: Problem, most: int | None) -> Bypass:
    """Leaves at most `most` features, unless named pairs need more.

    The mains come from a fit of all features together, so they are adjusted for the others.
    """
    structure = problem.structure
    free = _free_features(problem)
    is_wide = most is not None and len(free) > most
    if len(free) == len(problem.sample.features) and not is_wide:
        return Bypass({}, tuple(free))
    tables, fit, objective = _fit_all(problem, is_wide)
    if is_wide:
        merit = dict(zip(free, _merits(fit, tables, objective, free), strict=True))
        named = {j for pair in structure.named_pairs for j in pair}
        free = sorted(named.union(sorted(free, key=lambda j: -merit[j])[:most]))
    return Bypass({j: main for j, main in enumerate(tables.mains) if j not in free}, tuple(free))


def _free_features(problem: Problem) -> list[int]:
    return [
        j
        for j, feature in enumerate(problem.sample.features)
        if j not in problem.structure.monotone and len(feature.levels) <= MOST_DENSE_LEVELS
    ]


def _fit_all(problem: Problem, is_wide: bool) -> tuple[Tables, MainsFit, Objective]:
    family, sample, structure = problem.family, problem.sample, problem.structure
    objective = EmpiricalObjective.of(family, sample)
    n_knots = _KNOTS_WHEN_WIDE if is_wide else int(np.clip(len(sample) ** 0.5, 8, _MOST_KNOTS))
    axes = structure.table_axes(quantile_axes(sample.features, sample.values, n_knots))
    rows = bin_rows(sample.values, axes)
    # Among hundreds of features, some noise always looks like evidence.
    caution = np.log(len(axes)) / 2 if is_wide else 1.0
    fit = learn_mains(Basis(rows, objective.weight), objective, caution)
    if not is_wide or structure.smooth:
        fit = with_forms(fit, objective, structure.smooth)
    fit = constrain(fit, objective, structure.monotone)
    tables = fit.tables(objective)
    for j, direction in structure.monotone.items():
        main = nearest_monotone(tables.mains[j], rows.totals(j, objective.weight), direction)
        tables = tables.with_values(j, main.values)
    return tables, fit, objective


def _merits(fit: MainsFit, tables: Tables, objective: Objective, features: list[int]) -> np.ndarray:
    """How far each feature lowers the loss: alone, plus in its best pair."""
    rows, curvature = fit.smoother.basis.rows, objective.curvature(fit.score)
    alone = [
        rows.totals(j, curvature) @ ((main.values / (objective.scale or 1.0)) ** 2).sum(axis=1) / 2
        for j, main in enumerate(tables.mains)
    ]
    return np.array(alone)[features] + fast_gains(rows.select(features), objective, fit.score).max(
        axis=1
    )
