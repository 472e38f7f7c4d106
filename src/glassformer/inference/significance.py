"""A robust score test that a term is absent.

The rows' pull is measured along a few probes, shapes that were fixed without the target, after
taking out what the other terms could explain. Its variance comes from the residuals without the
term, and is never inverted: the statistic is a weighted sum of squares. Robust Wald tests do the
opposite on both counts, and reject too often.

Two things keep it sound under a log link. Of a large term only a few standard errors are taken out
of those residuals, or they would grow faster than the pull. And a row that the other terms bend to
fit counts in the variance with the residual that it would have had without that.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from glassformer.families.links import Exp
from glassformer.families.survival.periods import ByPeriod
from glassformer.inference.sandwich import Chunk, Sandwich, Scatter

# A shape is beyond testing if the other terms leave less than this share of it.
_LEAST_OWN_SHARE, _ROUNDING = 1e-4, 1e-10
_MOST_ERRORS_TAKEN_OUT = 5
_MOST_VARIANCE = 3.0  # as a multiple of the curvature, which it equals if the term is absent
_LEAST_LEVERAGE = 0.02
# By whether a target can be wild. Among classes and times, leverage is only approximate.
_MOST_LEVERAGE = {True: 1 - 1e-6, False: 0.6}


def p_values(
    sandwich: Sandwich,
    tables: Sequence[np.ndarray],
    emphases: Sequence[np.ndarray],
    residual_freedom: float,
) -> list[float]:
    """One for each of the first terms, from its table in standard units and its probes' weights.

    It is NaN where the other terms can stand in for this one.
    """
    tests = [_Test(sandwich, term, table) for term, table in enumerate(tables)]
    periods = sandwich.residuals.periods
    for chunk in sandwich.chunks():
        levers = _Levers.of(sandwich, chunk)
        by_period = None if periods is None else periods.split(chunk.rows)
        for test in tests:
            test.add(chunk, levers, by_period)
    return [t.p_value(e, residual_freedom) for t, e in zip(tests, emphases, strict=True)]


class _Levers(NamedTuple):
    """The rows of a chunk that can draw the fit far towards themselves."""

    rows: np.ndarray
    leverage: np.ndarray
    reach: np.ndarray
    """(rows, fitted columns): the design, scaled by the curvature's root, times the inverse."""

    @classmethod
    def of(cls, sandwich: Sandwich, chunk: Chunk) -> "_Levers":
        curvature = chunk.objective.curvature(chunk.score)
        rough = sandwich.rough_leverage(chunk) + curvature / sandwich.curvature[0, 0]
        rows = np.flatnonzero(rough > _LEAST_LEVERAGE)
        inverse = sandwich.inverse_by_column
        rooted = chunk.design[rows, : len(inverse)] * np.sqrt(curvature[rows, None])
        reach = rooted @ inverse
        return cls(rows, (reach * rooted).sum(axis=1), reach)


class _Test:
    def __init__(self, sandwich: Sandwich, term: int, table: np.ndarray) -> None:
        self._sandwich, self._term, self._table = sandwich, sandwich.terms[term], table
        self._own, self._probes = sandwich.spans[term], sandwich.probe_spans[term]
        inverse, own = sandwich.inverse, self._own
        self._precision = np.linalg.inv(inverse[own, own])
        # The regression of the probes on all fitted columns but the term's own.
        self._through = inverse @ sandwich.curvature[sandwich.fitted, self._probes]
        self._through -= inverse[:, own] @ (self._precision @ self._through[own])
        self._pull = np.zeros(self._through.shape[1])
        self._scatter = Scatter(len(self._pull))
        residuals = sandwich.residuals
        self._used = min(sandwich.freedom * residuals.design_effect / len(residuals.score), 0.5)
        self._change, self._share = self._way_out()

    def _way_out(self) -> tuple[np.ndarray, float]:
        """The coefficients' change as the term leaves and others give way, and the share taken."""
        contrasts, term = self._sandwich.residuals.contrasts, self._term
        own = np.linalg.lstsq(term.vectors, self._table @ contrasts, rcond=1e-8)[0].ravel()
        force = self._precision @ own
        by_chance = contrasts.shape[1] * (term.information / (1 + term.information)).sum()
        most = term.dispersion * (_MOST_ERRORS_TAKEN_OUT**2 + 2 * by_chance)
        # Where a row's pull has a bound, as among classes, residuals cannot outgrow the test.
        is_unbounded = self._sandwich.residuals.by_row.family.follows_wild_targets
        share = np.sqrt(most / max(own @ force, most)) if is_unbounded else 1.0
        return self._sandwich.inverse[:, self._own] @ force, float(share)

    def add(self, chunk: Chunk, levers: _Levers, by_period: ByPeriod | None) -> None:
        effect, own_parts = self._effect(chunk), self._own_parts(chunk)
        if by_period is None:
            pulls, rest = self._pulls(chunk, effect, own_parts)
        else:
            pulls, rest = self._pulls_by_period(by_period, effect, own_parts[:, 0])
        self._pull += pulls.sum(axis=0) + (1 - self._share) * rest
        pulls *= self._unbending(levers, len(pulls))[:, None]
        self._scatter.add(pulls, chunk.ends_group)

    def _pulls(
        self, chunk: Chunk, effect: np.ndarray, own_parts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's pull with the share taken out, and the pull's slope in that share."""
        contrasts = self._sandwich.residuals.contrasts
        residual = -chunk.objective.gradient(chunk.score - self._share * effect) @ contrasts
        slope = chunk.objective.hessian(chunk.score)(effect) @ contrasts
        return np.einsum("rk,rkp->rp", residual, own_parts), np.tensordot(slope, own_parts, 2)

    def _pulls_by_period(
        self, by_period: ByPeriod, effect: np.ndarray, own_parts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same, with the effect and the probes each set against their period's mean."""
        (happened, expected), drift = by_period, self._sandwich.drift
        of_fitted = drift[:, self._sandwich.fitted]
        own_drift = drift[:, self._probes] - of_fitted @ self._through
        effect = effect - of_fitted @ self._change
        residual, slope = happened - expected * Exp()(-self._share * effect), expected * effect
        return (
            residual.sum(axis=1, keepdims=True) * own_parts - residual @ own_drift,
            slope.sum(axis=1) @ own_parts - slope.sum(axis=0) @ own_drift,
        )

    def _effect(self, chunk: Chunk) -> np.ndarray:
        """(rows, scores): the term, less what the others would take over."""
        own = self._term.at(self._table, chunk.rows)
        # Among classes the curvature lies at their border, and says little of so long a way.
        if chunk.objective.family.has_known_dispersion:
            return own
        contrasts, give = self._sandwich.residuals.contrasts, self._change.copy()
        give[self._own] = 0
        give = give.reshape(-1, contrasts.shape[1]) @ contrasts.T
        return own + chunk.design[:, : len(give)] @ give

    def _own_parts(self, chunk: Chunk) -> np.ndarray:
        """(rows, free scores, probes): what the other terms leave of the probes."""
        n_free = self._sandwich.residuals.contrasts.shape[1]
        n_columns = len(self._through) // n_free
        probes = chunk.design[:, self._probes.start // n_free : self._probes.stop // n_free]
        parts = chunk.design[:, :n_columns] @ -self._through.reshape(n_columns, -1)
        parts = parts.reshape(len(probes), n_free, -1)
        for a in range(n_free):
            parts[:, a, a::n_free] += probes
        return parts

    def _unbending(self, levers: _Levers, n_rows: int) -> np.ndarray:
        """How much larger each residual would be, had the other terms not bent towards its row."""
        residuals, leverage = self._sandwich.residuals, np.full(n_rows, self._used)
        n_free, family = residuals.contrasts.shape[1], residuals.by_row.family
        columns = slice(self._own.start // n_free, self._own.stop // n_free)
        own, block = levers.reach[:, columns], self._sandwich.inverse_by_column[columns, columns]
        by_others = levers.leverage - (np.linalg.solve(block, own.T).T * own).sum(axis=1)
        most = _MOST_LEVERAGE[residuals.objective.family.follows_wild_targets]
        leverage[levers.rows] = by_others.clip(self._used, most)
        # A bounded pull, such as a class's or a quantile's, is overfitted by more than that says.
        if not family.follows_wild_targets:
            return 1 / (1 - leverage)
        return np.maximum((1 - self._used) ** -0.5, leverage / (1 - leverage))

    def p_value(self, emphasis: np.ndarray, residual_freedom: float) -> float:
        sandwich, probes, through = self._sandwich, self._probes, self._through
        whole = sandwich.curvature[probes, probes]
        left = whole - sandwich.curvature[probes, sandwich.fitted] @ through
        # Of what is left, this much is only there because the other terms are shrunk.
        shrunk = (through**2).sum(axis=0)
        least = np.clip(shrunk, *np.outer([_ROUNDING, _LEAST_OWN_SHARE], whole.diagonal()))
        if not (left.diagonal() - shrunk > least).any():
            return np.nan
        residuals, sizes = sandwich.residuals, whole.diagonal()
        variance = self._scatter.matrix * residuals.inflation
        variance += through.T * sandwich.prior_noise @ through  # the bias of the others' smoothing
        if residuals.trusts_family:
            variance = residuals.dispersion * left
        whitenings = [_whitening(left, sizes)]
        if residuals.objective.family.has_known_dispersion:
            # The two are the same unless the term is overwhelming, and then either may show it.
            lost = _lost_curvature(left, whitenings[0], variance / residuals.design_effect)
            whitenings.append(_whitening(left + lost, sizes + lost.diagonal()))
        weights = np.sqrt(emphasis).repeat(len(left) // len(emphasis))[:, None]
        return min(self._chance(weights * each, variance, residual_freedom) for each in whitenings)

    def _chance(self, whitening: np.ndarray, variance: np.ndarray, freedom: float) -> float:
        statistic = float(((whitening @ self._pull) ** 2).sum())
        spectrum = np.linalg.eigvalsh(whitening @ variance @ whitening.T).clip(min=0)
        return _tail(statistic, spectrum, freedom)


def _lost_curvature(left: np.ndarray, whitening: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """What the probes' curvature lacks, where the variance without the term is far above it.

    A term that nearly decides the class leaves curvature only at the border. Scaled by that, one
    odd shape would outweigh the rest, and the evidence would fall as the effect grew.
    """
    ratios, directions = np.linalg.eigh(whitening @ variance @ whitening.T)
    factor = left @ whitening.T @ directions * np.sqrt((ratios / _MOST_VARIANCE - 1).clip(min=0))
    return factor @ factor.T


def _whitening(left: np.ndarray, whole: np.ndarray) -> np.ndarray:
    unit = 1 / np.sqrt(whole + 1e-300)
    values, vectors = np.linalg.eigh(unit[:, None] * left * unit)
    kept = values > _LEAST_OWN_SHARE * min(values[-1], 1)
    return (vectors[:, kept] / np.sqrt(values[kept])) @ vectors[:, kept].T * unit


def _tail(statistic: float, weights: np.ndarray, residual_freedom: float) -> float:
    """The chance that a weighted sum of chi-squares exceeds it, by matching three moments."""
    if not weights.any():
        return np.nan
    statistic, weights = statistic / weights.max(), weights / weights.max()
    first, second, third = ((weights**k).sum() for k in (1, 2, 3))
    # Below the mean, two moments do better: three put a floor under the statistic.
    scale = third / second if statistic > first else second / first
    freedom = second / scale**2
    matched = (statistic - first) / scale + freedom
    return float(stats.f.sf(matched / freedom, freedom, residual_freedom))
