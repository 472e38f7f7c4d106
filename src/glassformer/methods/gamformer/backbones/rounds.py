"""The rounds of the bins backbone: weigh the evidence, write the variances, solve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
import torch

from glassformer.common.parallel import map_chunks
from glassformer.gam.fit import Gam
from glassformer.gam.mains import linear_prior
from glassformer.gam.newton import System
from glassformer.gam.terms.smooth import Smooth
from glassformer.methods.gamformer.backbones.base import Written, require_finite
from glassformer.methods.gamformer.backbones.blocks import Block

# In nats of training likelihood, so the same tolerance suits every size of table.
_TOLERANCE = 0.01


class BlockEvidence(NamedTuple):
    """A block's `Evidence`, as it would be from as many independent rows as these are worth."""

    variance: np.ndarray
    signal: np.ndarray
    noise: np.ndarray
    pull: np.ndarray
    table: np.ndarray
    """(features, entries, scores)"""


@dataclass(frozen=True, eq=False)
class Standing:
    """Where a fit stands as a round begins. Variances are relative to `dispersion`."""

    round: int
    evidence: list[BlockEvidence]
    dispersion: float
    edf: float
    loss: float
    curvature: float


Chooser = Callable[[Standing], list[torch.Tensor]]
"""Gives each block's (features, atoms) log variances, in units of the standard score."""


def run_rounds(choose: Chooser, gam: Gam, blocks: Sequence[Block], n_rounds: int) -> Written:
    """Each round's coefficients are differentiable in what `choose` gave in that round."""
    gam, drafts = _linear_start(gam), []
    for round_number in range(n_rounds):
        chosen = choose(_standing(gam, blocks, round_number))
        gam = with_written(gam, blocks, [np.exp(_array(each)) for each in chosen])
        drafts.append(_Solved.apply(gam, blocks, *chosen))
    return Written(gam, drafts)


def with_written(gam: Gam, blocks: Sequence[Block], variances: Sequence[np.ndarray]) -> Gam:
    require_finite(*variances)
    terms = _mains(gam)
    for block, padded in zip(blocks, variances, strict=True):
        for position, k in enumerate(block.members):
            terms[k] = replace(terms[k], written=padded[position, block.own_atoms(position)])

    def written(term: Smooth) -> Smooth:
        return term.with_variances(cast(np.ndarray, term.written) / gam.noise(term))

    return gam.solved(list(map_chunks(written, terms, len(gam.rows))), _TOLERANCE)


def sensitivities(gam: Gam, upstream: np.ndarray) -> list[np.ndarray]:
    """Each term's derivative of `upstream · coefficients` in its log variances.

    It comes from differentiating the optimality condition, which takes one more solve. At a
    solution the penalty's gradient is what the rows' own leaves.
    """
    system = System(gam.hessian, [term.prior for term in gam.terms])
    adjoint = system.expand(system.solve(system.reduce(upstream), 0.0, reduction=1e-6))
    pulls = upstream - gam.hessian @ adjoint, gam.point.descent
    return [
        term.variances * np.multiply(*(term.atoms.T @ each[span] for each in pulls)).sum(axis=1)
        for term, span in zip(_mains(gam), gam.design.spans, strict=True)
    ]


def _linear_start(gam: Gam) -> Gam:
    """A ridge GLM on the numbers and the levels."""
    # Past 100 features the start tightens fast, or it would fit every row and leave no evidence.
    variance = min(1 / np.sqrt(len(gam.terms)), 1000 / len(gam.terms) ** 2)
    return gam.solved([linear_prior(x, variance / gam.noise(x)) for x in _mains(gam)], _TOLERANCE)


def _standing(gam: Gam, blocks: Sequence[Block], round_number: int) -> Standing:
    def weigh(k: int) -> tuple[np.ndarray, ...]:
        term = cast(Smooth, gam.terms[k])
        rows, effect = gam.hessian.likelihood(k, gam.point), gam.noise(term) / gam.dispersion
        signal, noise, pull = term.evidence(rows.in_units(gam.dispersion), term.variances)
        return term.variances * effect, signal / effect**2, noise / effect, pull / effect

    by_term = map_chunks(weigh, range(len(gam.hessian.own)), len(gam.rows))
    parts, n_rows = list(zip(*by_term, strict=True)), gam.objective.weight.sum()
    evidence = [
        BlockEvidence._make([*map(b.by_atom, parts), b.by_entry(gam.tables)]) for b in blocks
    ]
    loss, curvature = gam.point.loss / n_rows, gam.point.information[-1] / n_rows
    return Standing(round_number, evidence, gam.dispersion, gam.edf, loss, curvature)


def _mains(gam: Gam) -> list[Smooth]:
    return cast(list[Smooth], list(gam.terms))


class _Solved(torch.autograd.Function):
    """Ties a fit's coefficients to the log variances that it was solved with."""

    @staticmethod
    def forward(
        context: Any, gam: Gam, blocks: Sequence[Block], *log_variances: torch.Tensor
    ) -> torch.Tensor:
        context.gam, context.blocks, context.like = gam, blocks, log_variances[0].new_empty(0)
        return torch.from_numpy(gam.point.coefficients)

    @staticmethod
    def backward(context: Any, *upstream: torch.Tensor) -> Sequence[torch.Tensor | None]:
        slopes = sensitivities(context.gam, _array(upstream[0]))
        by_block = (torch.from_numpy(block.by_atom(slopes)) for block in context.blocks)
        return None, None, *(each.to(context.like) for each in by_block)


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().double().numpy()
