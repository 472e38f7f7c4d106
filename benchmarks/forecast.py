"""Later weeks of an hourly series, with `calendar="auto"`: python -m benchmarks.forecast

Each draw has its own weekday and hour effects. Eight weeks are fitted and the next four predicted.
"""

import argparse

import numpy as np
import pandas as pd

import glassformer as gf
from benchmarks.common import show

WEEK = 168
N_FITTED, N_LATER = 8 * WEEK, 4 * WEEK


def error_over_noise(method: str, seed: int, calendar: str | None) -> float:
    """The squared error on the later weeks, as a multiple of the true mean's."""
    rng = np.random.default_rng(seed)
    times = pd.date_range("2024-01-01", periods=N_FITTED + N_LATER, freq="h")
    hours = 2 * np.sin((np.arange(24) - rng.integers(24)) * np.pi / 12) + rng.normal(0, 0.5, 24)
    truth = rng.normal(size=7)[times.day_of_week] + hours[times.hour]
    X, y = times.to_frame(name="at"), truth + rng.normal(size=len(times))
    model = getattr(gf, f"{method}Regressor")(calendar=calendar, random_state=seed, n_jobs=1)
    model.fit(X[:N_FITTED], y[:N_FITTED])
    errors, noise = model.predict(X[N_FITTED:]) - y[N_FITTED:], (y - truth)[N_FITTED:]
    return np.mean(errors**2) / np.mean(noise**2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=5)
    seeds = range(parser.parse_args().draws)
    cases = [("GAMformer", None), ("GAMformer", "auto"), ("NAMformer", "auto")]
    ratios = {
        f"{method}, calendar={calendar}": [error_over_noise(method, s, calendar) for s in seeds]
        for method, calendar in cases
    }
    show("Squared error over the noise's", pd.DataFrame(ratios).agg(["mean", "max"]).T)


if __name__ == "__main__":
    main()
