"""Running a backbone on training rows, and judging its tables on query rows."""

from dataclasses import replace

import numpy as np
import torch

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.sample import Sample
from glassformer.families.objective import Objective
from glassformer.gam.exact_values import exact_axes
from glassformer.gam.fit import Gam
from glassformer.gam.mains import start_mains
from glassformer.gam.rows import Design, Placing
from glassformer.gam.structure import Structure
from glassformer.methods.gamformer.backbones.base import Backbone
from glassformer.methods.gamformer.priors.tasks import Task

# Shares of the intercept-only loss, added so that easy tasks do not dominate the logarithm.
# They go by whether the dispersion is known, since a log loss falls towards zero sooner.
_FLOORS = {True: 0.03, False: 0.003}
_EARLY_DRAFT_WEIGHT = 0.25


def lay_out(backbone: Backbone, sample: Sample, objective: Objective, structure: Structure) -> Gam:
    axes = backbone.axes(sample)
    return start_mains(bin_rows(sample.values, structure.table_axes(axes)), objective, structure)


def with_exact_knots(
    backbone: Backbone, gam: Gam, sample: Sample, structure: Structure
) -> Structure | None:
    """With finer axes where this fit's residuals differ by exact value, or None if nowhere."""
    if not backbone.takes_any_knots:
        return None
    noises = gam.dispersion * gam.design_effects
    finer = exact_axes(gam.rows.axes, sample.values, gam.objective, gam.score, noises, structure)
    return replace(structure, axes={**structure.axes, **finer}) if finer else None


class Episode:
    """A backbone's attempt at a task."""

    def __init__(self, backbone: Backbone, task: Task) -> None:
        objective = task.objective.of(task.family, task.train)
        gam, self._drafts = backbone(lay_out(backbone, task.train, objective, Structure()))
        query = bin_rows(task.query.values, gam.rows.axes)
        self._design = Design([Placing.of(query, term.features) for term in gam.terms], len(query))
        self._query = Objective.at(task.family, task.query, objective.intercept, objective.scale)
        self._null_loss = self._query.loss(0.0) + 1e-12
        self._floor = _FLOORS[task.family.has_known_dispersion]

    def loss(self) -> float:
        """The log of the query loss over the intercept-only model's: below zero is better."""
        floored = self._floored_loss(self._score(self._drafts[-1]))
        return float(np.log(floored / (self._null_loss * (1 + self._floor))))

    def backward(self) -> None:
        """Add the gradient of every draft's loss to the backbone's parameters."""
        gradients = []
        for draft in self._drafts:
            score = self._score(draft)
            slope = self._design.totals(self._query.gradient(score)) / self._floored_loss(score)
            weight = 1.0 if draft is self._drafts[-1] else _EARLY_DRAFT_WEIGHT
            gradients.append(torch.from_numpy(weight * slope).to(draft))
        torch.autograd.backward(self._drafts, gradients)

    def _score(self, draft: torch.Tensor) -> np.ndarray:
        return self._design.score(draft.detach().cpu().double().numpy())

    def _floored_loss(self, score: np.ndarray) -> float:
        return self._query.loss(score) + self._floor * self._null_loss
