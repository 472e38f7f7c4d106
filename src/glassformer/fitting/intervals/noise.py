"""A model of the errors' scale by row, for prediction intervals.

It is fitted to their square roots, by the gamma loss, so that a few outliers do not decide it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.sample import Sample, Target
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.regression import Tweedie
from glassformer.families.robust import typical_size
from glassformer.gam.mains import rough_mains
from glassformer.gam.tables import as_tables
from glassformer.model.tables import Main, Tables

Powers = tuple[float, float]
"""Of the predicted rate and of the exposure."""

_USUAL_POWER = 0.5
_LEAST_ROOT = 0.05  # of the mean one
_MOST_ROOT = 5.0  # typical ones: an error of 55 median ones is an outlier, however large
_GAMMA = 1.5


@dataclass(frozen=True, eq=False)
class Errors:
    """Some rows, and how far their actual totals lie above the predicted ones."""

    sample: Sample
    rate: np.ndarray
    exposure: np.ndarray
    miss: np.ndarray

    @classmethod
    def of(cls, family: Family, sample: Sample, score: np.ndarray) -> "Errors":
        target, rate = sample.target, family.predict(score + sample.base)[:, 0]
        exposure = np.ones(len(target)) if target.exposure is None else target.exposure
        return cls(sample, rate, exposure, (target.value - rate) * exposure)

    def take(self, rows: np.ndarray) -> "Errors":
        return Errors(self.sample.take(rows), self.rate[rows], self.exposure[rows], self.miss[rows])

    @property
    def total(self) -> np.ndarray:
        return self.rate * self.exposure

    @property
    def weight(self) -> np.ndarray:
        """The user's own. A row is one observation, whatever its exposure."""
        return self.sample.target.weight / self.exposure

    @property
    def logs(self) -> np.ndarray:
        """(rows, 2): of the rate, which counts only where it is positive, and the exposure."""
        return np.log(np.column_stack([self.rate.clip(min=1e-300), self.exposure]))

    def log_noise(self, powers: Powers) -> np.ndarray:
        return self.logs @ powers

    def roots(self, powers: Powers) -> np.ndarray:
        """Of the errors' sizes over these powers' noise, with a mean of about one."""
        roots = np.sqrt(np.abs(self.miss)) * np.exp(-self.log_noise(powers) / 2)
        roots = roots.clip(max=_MOST_ROOT * typical_size(roots, self.weight))
        return (roots / (roots.mean() or 1.0)).clip(min=_LEAST_ROOT)


def fit_powers(errors: Errors, is_positive: bool) -> Powers:
    """Each from 0 to 1. They carry the noise to rates and exposures that no training row had."""
    is_free = np.array([is_positive, errors.sample.target.exposure is not None])
    if not is_free.any():
        return 0.0, 0.0
    share, roots = errors.weight / errors.weight.sum(), errors.roots((0.0, 0.0))
    logs = errors.logs - share @ errors.logs

    def loss(powers: np.ndarray) -> float:
        prior = ((powers - _USUAL_POWER) ** 2).sum() / len(share)
        return np.log(share @ (roots * np.exp(-logs @ powers / 2))) + prior

    found = minimize(loss, _USUAL_POWER * is_free, bounds=[(0, int(x)) for x in is_free]).x
    return float(found[0]), float(found[1])


def fit_spread(errors: Errors, powers: Powers, axes: Sequence[Axis]) -> Tables:
    """Centred mains for the log of the noise that the powers leave."""
    sample, roots = errors.sample, errors.roots(powers)
    target = Target(roots, errors.weight, np.zeros(len(roots)), sample.target.groups)
    objective = EmpiricalObjective.of(Tweedie(2.0), replace(sample, target=target))
    mains = as_tables(rough_mains(bin_rows(sample.values, axes), objective, _GAMMA)).mains
    return Tables(np.zeros(1), tuple(Main(main.axis, 2 * main.values) for main in mains))


def mean_spread(spreads: Sequence[Tables]) -> Tables:
    alike = zip(*(spread.mains for spread in spreads), strict=True)
    mains = (Main(each[0].axis, np.mean([main.values for main in each], axis=0)) for each in alike)
    return Tables(np.zeros(1), tuple(mains))
