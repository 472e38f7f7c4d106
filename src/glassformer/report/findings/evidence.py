"""A measure with its 95% limits, as evidence that it is not what it should be."""

from dataclasses import dataclass, replace
from math import isfinite, log, nan, sqrt

from scipy.special import ndtri

from glassformer.model.model import AdditiveModel
from glassformer.model.uncertainty import Z_95
from glassformer.report.figures import figure
from glassformer.report.scores import Measures


@dataclass(frozen=True)
class Evidence:
    value: float
    lower: float
    upper: float

    @classmethod
    def of(cls, measures: Measures, name: str) -> "Evidence":
        return cls(*(measures.get(name + end, nan) for end in ("", "_lower", "_upper")))

    def __bool__(self) -> bool:
        return isfinite(self.value) and self.lower < self.upper

    def __str__(self) -> str:
        return "{} ({} to {})".format(*(figure(x, 3) for x in vars(self).values()))

    def z(self, aim: float) -> float:
        """How many standard errors it lies above the aim, by the limit on that side."""
        reach = self.value - self.lower if self.value > aim else self.upper - self.value
        return Z_95 * (self.value - aim) / reach if reach > 0 else 0.0

    def z_of_ratio(self) -> float:
        """Where a ratio's limits are lopsided, they are about even on the scale of logs."""
        is_even = self.upper - self.value < 1.01 * (self.value - self.lower)
        if is_even or self.value <= 1 or self.lower <= 0:
            return self.z(1)
        return Evidence(*map(log, vars(self).values())).z(0)


@dataclass(frozen=True)
class Caution:
    """How strong evidence must be, so that a sound model seldom raises a concern."""

    inflation: float = 1.0
    """Of a variance. A sound model also has the noise of the rows that it was fitted to."""
    n_looks: float = 1.0

    @classmethod
    def of(cls, n_rows: float, n_fitted: float) -> "Caution":
        return cls(1 + n_rows / n_fitted if n_fitted > 0 else 1.0)

    def among(self, n_looks: float) -> "Caution":
        return replace(self, n_looks=self.n_looks * max(n_looks, 1))

    def is_clear(self, z: float, level: float) -> bool:
        """`level` is the chance of a false alarm in all the looks together."""
        return bool(abs(z) / sqrt(self.inflation) > -ndtri(level / self.n_looks / 2))


def n_fitted(model: AdditiveModel) -> float:
    """A card knows only its bands' weights. Of a tariff, those are exposure."""
    return max(float(profile.rows.sum()) for profile in model.profiles)
