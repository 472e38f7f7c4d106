"""A robust score test that a term is absent.

The rows' pull is measured along a few probes, shapes that were fixed without the target, after
taking out what the other terms could explain. Its variance comes from the residuals without the
term, and is never inverted: the statistic is a weighted sum of squares. Robust Wald tests do the
opposite on both counts, and reject too often.
"""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from glassformer.inference.sandwich import Chunk, Sandwich, Scatter

# A shape is beyond testing if the other terms leave less than this share of it.
_LEAST_OWN_SHARE = 1e-4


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
    for chunk in sandwich.chunks():
        for test in tests:
            test.add(chunk)
    return [t.p_value(e, residual_freedom) for t, e in zip(tests, emphases, strict=True)]


class _Test:
    def __init__(self, sandwich: Sandwich, term: int, table: np.ndarray) -> None:
        self._sandwich, self._term, self._table = sandwich, sandwich.terms[term], table
        own, self._probes, inverse = (
            sandwich.spans[term],
            sandwich.probe_spans[term],
            sandwich.inverse,
        )
        # The regression of the probes on all fitted columns but the term's own.
        self._through = inverse @ sandwich.curvature[sandwich.fitted, self._probes]
        self._through -= inverse[:, own] @ np.linalg.solve(inverse[own, own], self._through[own])
        self._pull, self._scatter = (
            np.zeros(self._through.shape[1]),
            Scatter(self._through.shape[1]),
        )

    def add(self, chunk: Chunk) -> None:
        contrasts, n_rows = self._sandwich.residuals.contrasts, len(chunk.rows)
        without = chunk.score - self._term.at(self._table, chunk.rows)
        residual = -chunk.objective.gradient(without) @ contrasts
        n_free = contrasts.shape[1]
        n_fitted = len(self._through) // n_free
        probes = chunk.design[:, self._probes.start // n_free : self._probes.stop // n_free]
        explained = chunk.design[:, :n_fitted] @ self._through.reshape(n_fitted, -1)
        pulls = (probes[:, :, None] * residual[:, None, :]).reshape(n_rows, -1)
        pulls -= np.einsum("rk,rkp->rp", residual, explained.reshape(n_rows, n_free, -1))
        self._pull += pulls.sum(axis=0)
        self._scatter.add(pulls, chunk.ends_group)

    def p_value(self, emphasis: np.ndarray, residual_freedom: float) -> float:
        sandwich, probes, through = self._sandwich, self._probes, self._through
        whole = sandwich.curvature[probes, probes]
        left = whole - sandwich.curvature[probes, sandwich.fitted] @ through
        unshared = left.diagonal() - (through**2).sum(axis=0)
        if not (unshared > _LEAST_OWN_SHARE * whole.diagonal()).any():
            return np.nan
        weights = np.sqrt(emphasis).repeat(len(left) // len(emphasis))
        whitening = weights[:, None] * _whitening(left, whole.diagonal())
        # The other terms have taken some of the noise, and their smoothing adds a bias.
        used = sandwich.freedom * sandwich.residuals.design_effect / len(sandwich.residuals.score)
        variance = self._scatter.matrix * sandwich.residuals.inflation / max(1 - used, 0.5)
        variance += through.T * sandwich.prior_noise @ through
        statistic = float(((whitening @ self._pull) ** 2).sum())
        spectrum = np.linalg.eigvalsh(whitening @ variance @ whitening.T).clip(min=0)
        return _tail(statistic, spectrum, residual_freedom)


def _whitening(left: np.ndarray, whole: np.ndarray) -> np.ndarray:
    unit = 1 / np.sqrt(whole + 1e-300)
    values, vectors = np.linalg.eigh(unit[:, None] * left * unit)
    kept = values > _LEAST_OWN_SHARE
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
