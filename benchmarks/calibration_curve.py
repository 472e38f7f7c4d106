"""Does the calibration curve's band cover the true curve? python -m benchmarks.calibration_curve

Predictions are too extreme and bent, so the truth is not a line on any scale.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from glassformer.analysis.calibration_curve import CalibrationCurve
from glassformer.data.grid.sample import Target
from glassformer.families.base import Family, ScoredRows
from glassformer.families.binomial import Binomial
from glassformer.families.classification import Binary
from glassformer.families.quantile import Pinball
from glassformer.families.regression import Gaussian, Tweedie

FAMILIES: dict[str, Family] = {
    "gaussian": Gaussian(),
    "binary": Binary((0, 1)),
    "rare": Binary((0, 1)),
    "binomial": Binomial(),
    "poisson": Tweedie(1.0),
    "gamma": Tweedie(2.0),
    "quantile": Pinball(0.9),
}
DESIGNS = "plain", "weights", "8 groups", "60 groups"
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


def _bent(score: np.ndarray) -> np.ndarray:
    return 0.8 * score + 0.3 * np.tanh(score) ** 2


def coverage(name: str, n_rows: int, design: str, seed: int) -> float:
    """The share of the curve's points at which the band holds the truth."""
    rng, family = np.random.default_rng(seed), FAMILIES[name]
    n_groups = int(design.split()[0]) if "groups" in design else 0
    groups = rng.integers(n_groups or 1, size=n_rows)
    spread, level = 0.4 * bool(n_groups), -3.0 * (name == "rare")
    shared = spread * rng.normal(size=(2, n_groups or 1))[:, groups]
    score, weight = rng.normal(size=n_rows) + shared[0], np.ones(n_rows)
    true, exposure = _bent(score) + shared[1] + level, None
    if name in ("binary", "rare"):
        y = 1 * (rng.random(n_rows) < expit(true))
    elif name == "binomial":
        weight = exposure = 1.0 * rng.integers(1, 40, n_rows)
        y = rng.binomial(exposure.astype(int), expit(true)) / exposure
    elif name in ("poisson", "gamma"):
        y = 1.0 * rng.poisson(np.exp(true)) if name == "poisson" else rng.gamma(2, np.exp(true) / 2)
    else:
        y = rng.normal(true, np.exp(score / 4))
    weight = weight * rng.lognormal(0, 0.7, n_rows) if design == "weights" else weight
    target = Target(y, weight, np.zeros(n_rows), groups if n_groups else None, exposure)
    curve = CalibrationCurve.of(ScoredRows(family, target, score[:, None] + level))
    if curve is None:
        return np.nan
    truth = _truth(name, curve.predicted, spread, level)
    return float(np.mean((curve.limits[0] <= truth) & (truth <= curve.limits[1])))


def _truth(name: str, predicted: np.ndarray, spread: float, level: float) -> np.ndarray:
    """The mean or the quantile over all groups."""
    if name == "gaussian":
        return _bent(predicted)
    if name == "quantile":
        return _bent(predicted) + ndtri(0.9) * np.hypot(np.exp(predicted / 4), spread)
    if name in ("poisson", "gamma"):
        return np.exp(_bent(np.log(predicted)) + spread**2 / 2)
    scores = _bent(logit(predicted) - level)[:, None] + level + spread * _NODES
    return expit(scores) @ _NODE_WEIGHTS / _NODE_WEIGHTS.sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 3000])
    given = parser.parse_args()
    found = {
        (name, n_rows): {
            design: np.nanmean([coverage(name, n_rows, design, k) for k in range(given.runs)])
            for design in DESIGNS
        }
        for name in FAMILIES
        for n_rows in given.rows
    }
    print(pd.DataFrame(found).T.round(3).to_string())


if __name__ == "__main__":
    main()
