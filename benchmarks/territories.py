"""What ten territories keep of a map's gain on new rows, and how often noise gets any.

python -m benchmarks.territories [--seeds 3] [--flat 10]
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.metrics import mean_poisson_deviance

import glassformer as gf
from benchmarks.common import show

_RANGES = (0.1, 0.25)  # of the map's bumps, as shares of its side
_ROWS, _NEW_ROWS, _POSTCODES = 20_000, 100_000, 1000


def book(seed: int, spread: float, reach: float) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Policies in postcodes of very unequal sizes, their claims and their true rates."""
    rng = np.random.default_rng(seed)
    place, waves = rng.random((_POSTCODES, 2)), rng.normal(0, 1 / reach, (2, 50))
    risk = np.cos(place @ waves + rng.uniform(0, 2 * np.pi, 50)).sum(axis=1)
    size = rng.lognormal(0, 1, _POSTCODES)
    at = rng.choice(_POSTCODES, _ROWS + _NEW_ROWS, p=size / size.sum())
    X = pd.DataFrame({"lat": 50 + 2 * place[at, 0], "lon": 3 + 3 * place[at, 1]})
    X = X.assign(age=rng.uniform(18, 80, len(at)), postcode=[f"P{k}" for k in at])
    rate = np.exp(-1.8 - 0.012 * (X["age"].to_numpy() - 45) + spread * risk[at] / risk.std())
    return X, rng.poisson(rate), rate


def fitted(X: pd.DataFrame, y: np.ndarray) -> gf.GAMformerRegressor:
    spatial = {"place": ("lat", "lon")} if "lat" in X else None
    model = gf.GAMformerRegressor(family="poisson", spatial=spatial, pairs=0, bands=False)
    return model.fit(X.drop(columns="postcode"), y)


def share_kept(seed: int, reach: float) -> float:
    """Of the fall in deviance that the map gives a model, the share that zones give its card."""
    X, y, rate = book(seed, 0.35, reach)
    new, X, y = X[_ROWS:], X[:_ROWS], y[:_ROWS]
    mapped, plain = fitted(X, y), fitted(X[["age", "postcode"]], y)
    models = (
        plain,
        mapped,
        plain.simplify(X, y),
        mapped.simplify(X, y, territories={"postcode": 10}),
    )
    loss = [mean_poisson_deviance(rate[_ROWS:], model.predict(new)) for model in models]
    return (loss[2] - loss[3]) / (loss[0] - loss[1])


def has_zones_on_a_flat_map(seed: int) -> bool:
    X, y = (each[:_ROWS] for each in book(seed, 0.0, 1.0)[:2])
    return "postcode" in fitted(X, y).simplify(X, y, territories={"postcode": 10}).summary().index


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--flat", type=int, default=10, help="How many maps have no geography.")
    arguments = parser.parse_args()
    kept = {x: [share_kept(seed, x) for seed in range(arguments.seeds)] for x in _RANGES}
    show("Share of the map's gain kept, by its range", pd.DataFrame(kept).round(3))
    found = sum(map(has_zones_on_a_flat_map, range(arguments.flat)))
    print(f"Zones on {found} of {arguments.flat} flat maps")


if __name__ == "__main__":
    main()
