"""Do 90% prediction intervals cover? python -m benchmarks.intervals"""

import argparse

import numpy as np
import pandas as pd

import glassformer as gf
from benchmarks.common import estimator_for, show
from benchmarks.datasets import load_dataset

SETS = (
    *("ames_housing", "auction", "space_ga", "abalone", "wine_quality", "cpu_small", "kin8nm"),
    *("puma32h", "grid", "miami", "bike_sharing", "california"),
)


def on_real_rows(name: str, method: str) -> dict[str, float]:
    """The width is in standard deviations of the target."""
    data = load_dataset(name)
    model = estimator_for(data, method, intervals=True, bands=False).fit(data.X_train, data.y_train)
    lower, upper = model.predict_interval(data.X_test).to_numpy().T
    below, above = (data.y_test < lower).mean(), (data.y_test > upper).mean()
    width = (upper - lower).mean()
    return {"covered": 1 - below - above, "below": below, "above": above, "width": width}


def with_uneven_noise(method: str, n_rows: int, seed: int) -> pd.Series:
    """The coverage in each quarter of the noise, which varies by a factor of 15."""
    rng, n_all = np.random.default_rng(seed), n_rows + 20_000
    X = pd.DataFrame(rng.uniform(-1, 1, (n_all, 4)), columns=list("abcd"))
    X["kind"] = rng.choice(["calm", "rough"], n_all)
    noise = (0.2 + 0.8 * (X["a"] + 1)) * np.where(X["kind"] == "rough", 1.0, 0.6)
    y = np.sin(3 * X["a"]) + X["b"] ** 2 + X["c"] + noise * rng.normal(size=n_all)
    model = getattr(gf, f"{method}Regressor")(intervals=True, random_state=seed, n_jobs=1)
    ends = model.fit(X[:n_rows], y[:n_rows]).predict_interval(X[n_rows:])
    quarter = pd.qcut(noise[n_rows:], 4, labels=[1, 2, 3, 4])
    return y[n_rows:].between(ends["lower"], ends["upper"]).groupby(quarter, observed=True).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", choices=["GAMformer", "NAMformer"], default="GAMformer")
    parser.add_argument("--sets", nargs="*", default=SETS)
    parser.add_argument("--rows", nargs="*", type=int, default=[500, 4000], help="to simulate")
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.sets:
        real = pd.DataFrame({name: on_real_rows(name, arguments.method) for name in arguments.sets})
        show("On the test rows", real.assign(mean=real.mean(axis=1)).T)
    for n_rows in arguments.rows:
        draws = [with_uneven_noise(arguments.method, n_rows, k) for k in range(arguments.draws)]
        show(
            f"By quarter of the noise, {n_rows} rows",
            pd.DataFrame(draws).agg(["min", "mean", "max"]),
        )


if __name__ == "__main__":
    main()
