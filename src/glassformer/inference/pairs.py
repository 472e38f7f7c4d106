"""A pair's band and p-value, beside its own two mains, with the other terms held fixed."""

import numpy as np
from scipy import stats

from glassformer.inference.refit import Refit
from glassformer.inference.sandwich import Columns, Sandwich
from glassformer.inference.significance import p_values
from glassformer.inference.validity import CONSTANT, Limits, verdict
from glassformer.model.tables import Pair
from glassformer.model.uncertainty import Z_95, FactoredBand, Uncertainty
from glassformer.smoothing.pairs.grid import Features
from glassformer.smoothing.pairs.purify import purify

_MAIN_DIRECTIONS, _PAIR_DIRECTIONS, _PROBES = 12, 60, 25
_KEPT_DIRECTIONS = 24  # of a band, whose size in the model file is in proportion
_FLOOR = 3.0  # the simplest shape's least prior variance, in units of what the rows can resolve


def assess_pair(
    refit: Refit,
    pair: Pair,
    mains: list[Columns],
    limits: Limits,
    freedom: float,
    n_candidates: int,
) -> Uncertainty:
    """For the pair that is shown, which the data chose among `n_candidates`, or the user named (1).

    The p-value is multiplied by that number (Bonferroni), and the band is widened to keep the rate
    of false coverage among the chosen (Benjamini and Yekutieli 2005).
    """
    probes, emphasis = _probes(refit, pair.features)
    if not len(emphasis):
        return Uncertainty(note=CONSTANT)
    vectors, information = _directions(refit, pair, probes * emphasis)
    share = min(limits.columns / (2 * _MAIN_DIRECTIONS + _PAIR_DIRECTIONS + _PROBES), 1.0)
    n_main, n_own, n_probes = (
        max(int(share * most), 1) for most in (_MAIN_DIRECTIONS, _PAIR_DIRECTIONS, _PROBES)
    )
    design = refit.grid.cells(pair.features).design
    noise = float(np.sqrt(refit.noise[list(pair.features)].prod()))

    def at(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return design[rows] @ table

    terms = [Columns(at, vectors[:, :n_own], information[:n_own], noise)]
    terms += [mains[j].leading(n_main) for j in pair.features]
    probe = Columns(at, probes[:, :n_probes], np.empty(0), 0.0)
    sandwich = Sandwich(terms, [probe], refit.residuals)

    chosen_share = min(len(refit.tables.pairs) / n_candidates, 1.0)
    widening = limits.widening(freedom) * stats.norm.isf(0.025 * chosen_share) / Z_95
    [refitted] = (each.flat for each in refit.tables.pairs if each.features == pair.features)
    band = _band(sandwich, Columns(at, vectors, information, noise), widening)
    band = band.compressed(_KEPT_DIRECTIONS).allowing_for(pair.flat - refitted)
    table = refitted / refit.residuals.objective.scale
    [chance] = p_values(sandwich, [table], [emphasis[:n_probes]], freedom)
    return verdict(band, np.minimum(chance * n_candidates, 1.0))


def _band(sandwich: Sandwich, whole: Columns, widening: float) -> FactoredBand:
    """The shapes that the sandwich left out err as their prior and their own information say."""
    values, rotation = np.linalg.eigh(sandwich.covariance(0))
    count, by_score = values.shape[1], (sandwich.residuals.contrasts**2).sum(axis=1)
    leading = whole.vectors[:, :count] @ (rotation * np.sqrt(values.clip(min=0))[:, None, :])
    rest = whole.vectors[:, count:] * np.sqrt(whole.dispersion / (1 + whole.information[count:]))
    joint, apart = rest[:, :_PAIR_DIRECTIONS], (rest[:, _PAIR_DIRECTIONS:] ** 2).sum(axis=1)
    factor = np.concatenate([leading, np.sqrt(by_score)[:, None, None] * joint], axis=2)
    variance, unit = np.outer(apart, by_score), sandwich.residuals.objective.scale
    return FactoredBand(widening * factor, widening**2 * variance, unit)


def _probes(refit: Refit, features: Features) -> tuple[np.ndarray, np.ndarray]:
    """The simplest products of the two features' modes, purified, and how much each counts."""
    first, second = (refit.grid.modes(j) for j in features)
    emphasis = np.outer(first.variances, second.variances).ravel() ** 0.35
    kept = np.argsort(-emphasis, kind="stable")[:_PROBES]
    if not len(kept):
        return np.empty(0), emphasis
    i, j = np.divmod(kept, len(second.variances))
    products = (first.vectors[:, None, i] * second.vectors[None, :, j]).reshape(-1, len(kept))
    return purify(refit.grid, features, products)[0], emphasis[kept]


def _directions(refit: Refit, pair: Pair, simplest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The purified prior's shapes and their information, the best informed first."""
    residuals, learnt = refit.residuals, refit.pairs.priors[pair.features].vectors
    curvature = residuals.objective.curvature(residuals.score)
    gram = refit.grid.cells(pair.features).gram(curvature)
    floor = simplest * np.sqrt(_FLOOR / curvature.sum())
    vectors = np.hstack([purify(refit.grid, pair.features, learnt)[0], floor])
    information, rotation = np.linalg.eigh(vectors.T @ (gram @ vectors))
    return vectors @ rotation[:, ::-1], information[::-1].clip(min=0)
