"""The rounds of the bins backbone: weigh the evidence, choose a smoother, update the tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from glassformer.families.objective import Objective
from glassformer.methods.gamformer.backbones.base import require_finite
from glassformer.smoothing.basis import Basis, Block
from glassformer.smoothing.evidence import Evidence, weigh_atoms
from glassformer.smoothing.linear import linear_atoms
from glassformer.smoothing.solver import NewtonSystem, Smoother, minimise

# In nats of training likelihood, so the same tolerance suits every size of table.
_TOLERANCE = 0.03
_MAX_STEPS = 8


@dataclass(frozen=True, eq=False)
class Standing:
    """Where a fit stands as a round begins. Variances are relative to `dispersion`."""

    round: int
    evidence: list[Evidence]
    dispersion: float
    freedom: float
    loss: float
    curvature: float


Chooser = Callable[[Standing], list[torch.Tensor]]
"""Gives each block's (features, atoms) log variances, in units of the standard score."""


class Fit:
    """The tables that one smoother gives."""

    def __init__(
        self, smoother: Smoother, objective: Objective, start: np.ndarray, dispersion: float
    ) -> None:
        self.smoother, self.objective = smoother, objective
        self.coefficients = minimise(
            smoother, objective, start, max_steps=_MAX_STEPS, tolerance=_TOLERANCE * dispersion
        )
        self.score = smoother.basis.design @ self.coefficients

    @cached_property
    def system(self) -> NewtonSystem:
        return NewtonSystem(self.smoother, self.objective, self.score)

    def standing(self, round_number: int, design_effects: list[np.ndarray]) -> Standing:
        freedom = self.system.freedom()
        dispersion = self.objective.dispersion(self.score, freedom)
        gradient = self.objective.gradient(self.score) / np.sqrt(dispersion)
        evidence = weigh_atoms(self.system, self.coefficients, gradient)
        return Standing(
            round_number,
            list(map(_discounted, evidence, design_effects)),
            dispersion,
            freedom,
            self.objective.mean_loss(self.score),
            self.objective.curvature(self.score).sum() / self.objective.weight.sum(),
        )

    def sensitivities(self, upstream: np.ndarray) -> list[np.ndarray]:
        """The derivative of `upstream · coefficients` in each log variance.

        It comes from differentiating the optimality condition, which takes one more solve.
        """
        adjoint = self.smoother.pull(self.system.solve(upstream, 0.0, reduction=1e-4))
        pull = self.smoother.pull(self.coefficients)
        return [
            variance * (_along_atoms(block, adjoint) * _along_atoms(block, pull)).sum(axis=2)
            for block, variance in zip(
                self.smoother.basis.blocks, self.smoother.variances, strict=True
            )
        ]


def _linear_start(basis: Basis, objective: Objective, design_effects: list[np.ndarray]) -> Fit:
    """A ridge GLM on the numbers and the levels."""
    dispersion = objective.dispersion(0.0, 1)
    n_features = len(basis.rows.axes)
    # Past 100 features the start tightens fast, or it would fit every row and leave no evidence.
    variance = min(1 / np.sqrt(n_features), 1000 / n_features**2) / dispersion
    blocks = zip(basis.blocks, design_effects, strict=True)
    smoother = Smoother(basis, [linear_atoms(b) * variance / effect for b, effect in blocks])
    return Fit(smoother, objective, np.zeros((basis.size, objective.family.n_scores)), dispersion)


def run_rounds(
    choose: Chooser, basis: Basis, objective: Objective, n_rounds: int
) -> list[torch.Tensor]:
    """The coefficients after each round, differentiable in what `choose` gave in that round."""
    by_feature = objective.design_effects(basis.rows)
    effects = [by_feature[block.features, None] for block in basis.blocks]
    fit, drafts = _linear_start(basis, objective, effects), []
    for round_number in range(n_rounds):
        standing = fit.standing(round_number, effects)
        chosen = choose(standing)
        variances = [
            np.exp(_array(log_variance)) / standing.dispersion / effect
            for log_variance, effect in zip(chosen, effects, strict=True)
        ]
        require_finite(*variances)
        fit = Fit(Smoother(basis, variances), objective, fit.coefficients, standing.dispersion)
        drafts.append(_Solved.apply(fit, *chosen))
    return drafts


class _Solved(torch.autograd.Function):
    """Ties a fit's coefficients to the log variances that it was solved with."""

    @staticmethod
    def forward(context: Any, fit: Fit, *log_variances: torch.Tensor) -> torch.Tensor:
        context.fit, context.like = fit, log_variances[0].new_empty(0)
        return torch.from_numpy(fit.coefficients)

    @staticmethod
    def backward(context: Any, *upstream: torch.Tensor) -> Sequence[torch.Tensor | None]:
        slopes = context.fit.sensitivities(_array(upstream[0]))
        return None, *(torch.from_numpy(slope).to(context.like) for slope in slopes)


def _discounted(evidence: Evidence, design_effect: np.ndarray) -> Evidence:
    """The evidence as it would be from correspondingly fewer rows."""
    return replace(
        evidence,
        variance=evidence.variance * design_effect,
        signal=evidence.signal / design_effect**2,
        noise=evidence.noise / design_effect,
        pull=evidence.pull / design_effect[..., None],
    )


def _along_atoms(block: Block, flat: np.ndarray) -> np.ndarray:
    return block.atoms.transpose(0, 2, 1) @ block.view(flat)


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().double().numpy()
