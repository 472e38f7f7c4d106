"""95% bands for the steps, as a GLM on the same bands would give them."""

import numpy as np

from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.fitting.simplify.refit import Part
from glassformer.fitting.simplify.steps import Steps
from glassformer.inference.sandwich import Columns, Residuals, Sandwich
from glassformer.inference.validity import CONSTANT, Limits, NotValid, require_noise
from glassformer.model.uncertainty import FactoredBand, Uncertainty

OPTIMISTIC = (
    "Its steps were chosen on the rows that fitted them, so its 95% band is optimistic "
    "and it has no p-value."
)
_VAGUE_SPREAD = 2.0  # in standard units: wide, yet a band with no events gets finite limits


def assess_steps(steps: Steps, family: Family, sample: Sample) -> list[Uncertainty]:
    try:
        return _assess(steps, Limits.of(family, sample, insist=False))
    except NotValid as reason:
        return [Uncertainty(note=str(reason))] * len(steps.design.parts)


def _assess(steps: Steps, limits: Limits) -> list[Uncertainty]:
    objective, design, n_free = steps.objective, steps.design, len(steps.coefficients)
    assert isinstance(objective, EmpiricalObjective)
    score = design.score(steps.coefficients)
    require_noise(objective, score)
    if n_free > limits.columns:
        raise NotValid("There are too many steps to give each a band.")
    widening = limits.widening(limits.residual_freedom(len(score), n_free))
    noise, curvature = objective.dispersion(score, n_free), objective.curvature(score)
    free = [k for k, part in enumerate(design.parts) if part.directions.size]
    columns = [_columns(design.parts[k], curvature, noise) for k in free]
    sandwich = Sandwich(columns, [], Residuals(objective, score, noise, 1.0, 1.0))
    # The table leans toward the model, so its band also allows for the way to the plain fit.
    plain = design.fit(objective, steps.coefficients, noise / _VAGUE_SPREAD**2)
    gaps, layouts = design.values(plain - steps.coefficients)[1:], steps.layouts()
    found = [Uncertainty(note=CONSTANT)] * len(design.parts)
    for term, (k, own) in enumerate(zip(free, columns, strict=True)):
        variances, axes = np.linalg.eigh(sandwich.covariance(term))
        by_cell = widening * own.vectors @ (axes * np.sqrt(variances.clip(min=0))[:, None])
        factor = np.stack([_flat(layouts[k].spread(each)) for each in by_cell])
        band = FactoredBand(factor, np.zeros(factor.shape[1::-1]), objective.scale)
        gap = objective.scale * _flat(layouts[k].spread(gaps[k]))
        found[k] = Uncertainty(band.allowing_for(gap), note=OPTIMISTIC)
    return found


def _columns(part: Part, curvature: np.ndarray, noise: float) -> Columns:
    vectors = part.directions * _VAGUE_SPREAD / np.sqrt(noise)
    by_cell = np.bincount(part.cell + 1, curvature, len(vectors) + 1)[1:]
    information, turn = np.linalg.eigh(vectors.T * by_cell @ vectors)
    return Columns(part.at, vectors @ turn, information.clip(min=0), noise)


def _flat(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, values.shape[-1])
