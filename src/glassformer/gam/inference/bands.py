"""A term's 95% band, from its posterior."""

import numpy as np

from glassformer.gam.fit import Gam
from glassformer.gam.inference.posterior import Posterior, at_least_the_models
from glassformer.gam.inference.sandwich import score_contrasts
from glassformer.gam.terms.splines import RANK
from glassformer.model.uncertainty import Z_95, FactoredBand


def term_band(
    gam: Gam, position: int, posterior: Posterior, shown: np.ndarray, widening: float
) -> FactoredBand:
    """For the (entries, scores) table that is shown, on the link scale."""
    term, contrasts = gam.terms[position], score_contrasts(gam.score.shape[1])
    noise, (count, n_free) = gam.noise(term), (posterior.directions.shape[1], contrasts.shape[1])
    rows, identity = posterior.rows.among(slice(count * n_free)), np.eye(count * n_free)
    inverse = np.linalg.inv(rows.information + identity)
    joint = inverse @ (at_least_the_models(rows, gam.dispersion) + noise * identity) @ inverse
    joint = joint.reshape(count, n_free, count, n_free)
    sizes, turn = np.linalg.eigh(np.einsum("iajb,ka,kb->kij", joint, contrasts, contrasts))
    by_score = noise * (contrasts**2).sum(axis=1)
    leading = posterior.directions @ (turn * np.sqrt(sizes.clip(min=0))[:, None])
    factor = np.concatenate([leading, np.sqrt(by_score)[:, None, None] * posterior.others], axis=2)
    factor = factor * (factor.any(axis=2, keepdims=True))
    variance = np.outer(posterior.variance, by_score)
    step = (inverse @ rows.pull).reshape(count, n_free) @ contrasts.T - posterior.coordinates
    middle, unit = gam.tables[position] + posterior.directions @ step, gam.objective.scale
    if term.placing.is_diagonal:
        middle, factor = gam.tables[position], factor * (term.mass > 0)[:, None]
    band = FactoredBand(widening * factor, widening**2 * variance, unit, middle - shown / unit)
    return band if term.placing.is_narrow else band.compressed(RANK)  # or its file is huge


def skews(gam: Gam) -> np.ndarray | None:
    """How fast each entry's information grows with its effect: about 1 for a rare event's level."""
    family, step = gam.objective.family, 0.01
    if gam.score.shape[1] > 1 or family.valid_range[0] < 0:
        return None
    if family.ties_rows:
        return np.ones(gam.design.size)
    moved = gam.design.totals(gam.objective.curvature(gam.score + step)[:, None])[:, 0]
    return np.log((moved + 1e-300) / (gam.point.information + 1e-300)) / step


def profile_stretch(variance: np.ndarray, information: np.ndarray, skew: np.ndarray) -> np.ndarray:
    """(2, entries): how far a profile likelihood's limits reach down and up, over Wald's.

    A level's own rows have a loss like Poisson's, exponential on one side and straight on the
    other. The rest of what is known of it is normal.
    """
    own = information * variance
    bend, own = skew * np.sqrt(variance) / np.maximum(own, 1) ** 2, own.clip(max=1)
    bend = np.where(np.abs(bend) < 1e-4, 1e-4, bend) * np.array([[-1.0], [1.0]])
    low, high = np.zeros(bend.shape), np.full(bend.shape, 8 * Z_95)
    for _ in range(40):
        middle = (low + high) / 2
        curved = (np.expm1((bend * middle).clip(max=50)) - bend * middle) / bend**2
        is_inside = own * curved + (1 - own) * middle**2 / 2 < Z_95**2 / 2
        low, high = np.where(is_inside, middle, low), np.where(is_inside, high, middle)
    return low / Z_95
