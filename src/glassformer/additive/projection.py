"""The tables that best stand in for a score: penalised weighted least squares."""

from dataclasses import replace

import numpy as np

from glassformer.additive.atoms import KINDS
from glassformer.additive.basis import Basis, Block
from glassformer.additive.evidence import Evidence, weigh_atoms
from glassformer.additive.solver import NewtonSystem, Smoother, minimise
from glassformer.additive.terms import Tables
from glassformer.data.binning import BinnedRows
from glassformer.data.splits import Split
from glassformer.families.objective import Objective, effective_weights
from glassformer.families.regression import Gaussian

_ADAPTATIONS = 5
_LOOSENINGS = (0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
_TOLERANCE = 0.01


def project(
    score: np.ndarray, rows: BinnedRows, weight: np.ndarray, split: Split
) -> tuple[Tables, float]:
    """The tables for a (rows, scores) score, and the share of its variance that they leave.

    Each feature's smoothness is learnt on the split's training rows. The penalties' overall
    strength is chosen, and the share measured, on its held-out rows. Then all rows are used.
    """
    weight = effective_weights(weight)
    mean = np.average(score, axis=0, weights=weight)
    spread = _root_mean_square(score - mean, weight)
    basis = Basis(rows, weight)
    coefficients, share = np.zeros((basis.size, score.shape[1])), 0.0
    if spread > 1e-13 * np.abs(mean).max():
        whole = Objective(
            Gaussian(), mean, spread, np.zeros(len(rows)), weight, (mean - score) / spread
        )
        coefficients, share = _fit(basis, whole, split)
    coefficients = coefficients * spread
    return Tables.centred(mean + coefficients[-1], basis.tables(coefficients), rows, weight), share


def unexplained_share(score: np.ndarray, stand_in: np.ndarray, weight: np.ndarray) -> float:
    """The share of the score's variance that is in its difference from a stand-in."""
    whole, rest = (
        _root_mean_square(x - np.average(x, axis=0, weights=weight), weight)
        for x in (score, score - stand_in)
    )
    return min((rest / whole) ** 2, 1.0) if whole > 0 else 0.0


def _fit(basis: Basis, whole: Objective, split: Split) -> tuple[np.ndarray, float]:
    train, held_out = (_only(whole, part) for part in split)
    variances, start, tolerance = _adapt(basis, train)
    candidates = []
    for loosening in _LOOSENINGS:
        loosened = [variance * loosening for variance in variances]
        start = minimise(Smoother(basis, loosened), train, start, max_steps=3, tolerance=tolerance)
        candidates.append((held_out.mean_loss(basis.design @ start), loosened, start))
    loss, loosened, start = min(candidates, key=lambda candidate: candidate[0])
    final = minimise(Smoother(basis, loosened), whole, start, max_steps=5, tolerance=tolerance)
    return final, min(loss / whole.mean_loss(0.0), 1.0)


def _adapt(basis: Basis, objective: Objective) -> tuple[list[np.ndarray], np.ndarray, float]:
    """Raise or lower each feature's variances by MacKay's rule for the marginal likelihood."""
    variances = [np.full(block.atoms.shape[::2], 0.1) for block in basis.blocks]
    coefficients, dispersion = np.zeros((basis.size, objective.base.shape[1])), 0.1
    for _ in range(_ADAPTATIONS):
        smoother, tolerance = Smoother(basis, variances), _TOLERANCE * dispersion
        coefficients = minimise(smoother, objective, coefficients, max_steps=3, tolerance=tolerance)
        score = basis.design @ coefficients
        system = NewtonSystem(smoother, objective, score)
        dispersion = objective.dispersion(score, system.freedom())
        evidence = weigh_atoms(
            system, coefficients, objective.gradient(score) / np.sqrt(dispersion)
        )
        variances = [_rescaled(*pair) for pair in zip(basis.blocks, evidence, strict=True)]
    return variances, coefficients, _TOLERANCE * dispersion


def _rescaled(block: Block, evidence: Evidence) -> np.ndarray:
    """A feature's atoms of one kind share a variance."""
    kind = block.kinds + len(KINDS) * np.arange(len(block.features))[:, None]
    asked, used = (
        np.bincount(kind.ravel(), (evidence.variance * part).ravel())[kind] + 1e-12
        for part in (evidence.signal, evidence.noise)
    )
    return (evidence.variance * (asked / used).clip(0.02, 50)).clip(1e-10, 1e6)


def _only(objective: Objective, rows: np.ndarray) -> Objective:
    weight = np.zeros(len(objective.weight))
    weight[rows] = objective.weight[rows]
    return replace(objective, weight=weight)


def _root_mean_square(values: np.ndarray, weight: np.ndarray) -> float:
    largest = np.abs(values).max() or 1.0
    return float(largest * np.sqrt(np.average(((values / largest) ** 2).mean(1), weights=weight)))
