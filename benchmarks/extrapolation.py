"""Next year's intervals and bands, from three years of days: python -m benchmarks.extrapolation

Coverage is over all of next year's days and all the draws. The noise has a deviation of one.
"""

import argparse
from typing import Any

import numpy as np
import pandas as pd

import glassformer as gf
from benchmarks.common import show

DAYS, N_FITTED = pd.date_range("2021-01-01", "2024-12-31"), 1095
_YEARS = np.arange(len(DAYS)) / 365.25
_SEASONS = 2 * np.sin(2 * np.pi * _YEARS) + (DAYS.weekday > 4)
_CALENDAR = {"calendar": {"day": ["month", "weekday"]}}
CASES: dict[str, tuple[np.ndarray, dict[str, Any]]] = {
    "straight": (3 * _YEARS, {}),
    "straight, flat beyond": (3 * _YEARS, {"extrapolate": None}),
    "straight, with time": (3 * _YEARS, {"time": "day"}),
    "seasons": (3 * _YEARS + _SEASONS, _CALENDAR),
    "seasons, with time": (3 * _YEARS + _SEASONS, {**_CALENDAR, "time": "day"}),
    "seasons, not modelled": (3 * _YEARS + _SEASONS, {}),
    "no trend": (0 * _YEARS, {}),
    "a turn after two years": (3 * _YEARS - 5 * (_YEARS - 2).clip(min=0), {}),
    "a curve": (_YEARS**2, {}),
    "an odd last week": (3 * _YEARS + 6 * (abs(np.arange(len(DAYS)) - N_FITTED + 4) < 4), {}),
    "counts": (1 + _YEARS / 2, {"family": "poisson"}),
}


def measure(case: str, method: str, seed: int) -> dict[str, float]:
    (mean, arguments), rng = CASES[case], np.random.default_rng(seed)
    X = pd.DataFrame({"day": DAYS, "price": rng.uniform(size=len(DAYS))})
    mean = np.exp(mean - X["price"]) if "family" in arguments else mean - X["price"]
    y = pd.Series(rng.poisson(mean) if "family" in arguments else rng.normal(mean))
    arguments = {"extrapolate": ["day"], "intervals": True, "random_state": 0, **arguments}
    model = getattr(gf, f"{method}Regressor")(n_jobs=1, **arguments).fit(X[:N_FITTED], y[:N_FITTED])
    X, y, mean = X[N_FITTED:], y[N_FITTED:], mean[N_FITTED:]
    interval, band = model.predict_interval(X), model.predict_band(X)
    return {
        "error": np.abs(model.predict(X) - mean).mean(),
        "90% interval": y.between(interval["lower"], interval["upper"]).mean(),
        "its width": (interval["upper"] - interval["lower"]).mean(),
        "95% band": mean.between(band["lower"], band["upper"]).mean(),
        "band's width": (band["upper"] - band["lower"]).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="GAMformer", choices=["GAMformer", "NAMformer"])
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=CASES)
    parser.add_argument("--draws", type=int, default=10)
    asked = parser.parse_args()
    found = {
        case: pd.DataFrame(measure(case, asked.method, seed) for seed in range(asked.draws)).mean()
        for case in asked.cases
    }
    show(asked.method, pd.DataFrame(found).T)


if __name__ == "__main__":
    main()
