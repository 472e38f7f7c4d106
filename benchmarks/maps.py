"""The spatial term on simulated and real maps: python -m benchmarks.maps [simulated|real]

The simulated maps are set beside R's mgcv (Debian's r-cran-mgcv), at its default of 30 basis
functions and at 100.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import estimator_for, show
from benchmarks.datasets import load_dataset
from glassformer import GAMformerClassifier, GAMformerRegressor

PLACE = {"place": ("lat", "lon")}
REAL = {
    "california": ("latitude", "longitude"),
    "miami": ("LATITUDE", "LONGITUDE"),
    "house_sales": ("lat", "long"),
}
Surface = Callable[[np.ndarray], np.ndarray]


def hills(points: np.ndarray) -> np.ndarray:
    """The test function of mgcv's gamSim(2)."""
    x, z = points.T
    first = 1.2 * np.exp(-((x - 0.2) ** 2) / 0.3**2 - (z - 0.3) ** 2 / 0.4**2)
    return first + 0.8 * np.exp(-((x - 0.7) ** 2) / 0.3**2 - (z - 0.8) ** 2 / 0.4**2)


def matern(rng: np.random.Generator, smoothness: float, reach: float) -> Surface:
    """A draw of the process, from random Fourier features."""
    sizes = np.sqrt(2 * smoothness / rng.chisquare(2 * smoothness, 500)) / reach
    waves, phases = rng.normal(size=(2, 500)) * sizes, rng.uniform(0, 2 * np.pi, 500)
    return lambda points: np.cos(points @ waves + phases).sum(axis=1)


SURFACES: dict[str, Callable[[np.random.Generator], Surface]] = {
    "plane": lambda _: lambda points: points @ [1.0, 0.5],
    "hills": lambda _: hills,
    "waves": lambda _: lambda points: np.sin(6 * points[:, 0]) * np.cos(5 * points[:, 1]),
    "smooth": lambda rng: matern(rng, 2.5, 0.2),
    "rough": lambda rng: matern(rng, 0.5, 0.2),
}


def simulate(
    surface: str, layout: str, n_rows: int, seed: int, noise: float = 1.0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training rows and new ones, in a square of 450 km at 50° north. `truth` has variance one."""
    rng, size = np.random.default_rng(seed), n_rows + 2000
    points = rng.uniform(size=(size, 2))
    if layout == "cities":
        cities, widths = rng.uniform(0.1, 0.9, (8, 2)), rng.uniform(0.01, 0.05, (8, 1))
        city, is_urban = rng.integers(8, size=size), rng.random((size, 1)) < 0.9
        points = np.where(
            is_urban, cities[city] + widths[city] * rng.normal(size=(size, 2)), points
        )
    truth = SURFACES[surface](rng)(points)
    truth, latitude = (truth - truth.mean()) / truth.std(), 48 + 4 * points[:, 0]
    rows = pd.DataFrame(
        {
            "lat": latitude,
            "lon": 10 + 4 * (points[:, 1] - 0.5) / np.cos(np.radians(latitude)),
            "truth": truth,
            "y": truth + noise * rng.normal(size=size),
            "event": (rng.logistic(size=size) < truth).astype(int),
        }
    )
    return rows[:n_rows], rows[n_rows:]


def mgcv_errors(
    rows: pd.DataFrame, new: pd.DataFrame, family: str, sizes: Sequence[int]
) -> list[float]:
    with tempfile.TemporaryDirectory() as name:
        folder, script = Path(name), Path(__file__).with_suffix(".R")
        rows.assign(y=rows["event" if family == "binomial" else "y"]).to_csv(folder / "rows.csv")
        new.to_csv(folder / "new.csv")
        subprocess.run(["Rscript", str(script), name, family, *map(str, sizes)], check=True)
        scores = pd.read_csv(folder / "scores.csv").to_numpy()
    return np.sqrt(((scores - new[["truth"]].to_numpy()) ** 2).mean(axis=0)).tolist()


def our_errors(rows: pd.DataFrame, new: pd.DataFrame, family: str) -> dict[str, float]:
    """The root mean squared error of the score, and how often the band holds the surface."""
    kind, y = (GAMformerClassifier, "event") if family == "binomial" else (GAMformerRegressor, "y")
    model = kind(spatial=PLACE, pairs=0).fit(rows[["lat", "lon"]], rows[y])
    score = model.explain(new[["lat", "lon"]]).sum(axis=1)
    band = model.effect("place", at=list(zip(rows["lat"], rows["lon"], strict=True)))
    centred = (rows["truth"] - rows["truth"].mean()).to_numpy()
    return {
        "ours": float(np.sqrt(((score - new["truth"]) ** 2).mean())),
        "coverage": float(((band["lower"] <= centred) & (centred <= band["upper"])).mean()),
    }


def simulated(n_seeds: int = 3) -> None:
    cases = [("even", 400, "gaussian"), ("cities", 2000, "gaussian"), ("even", 2000, "binomial")]
    lines = []
    for layout, n_rows, family in cases:
        for surface in SURFACES:
            for seed in range(n_seeds):
                rows, new = simulate(surface, layout, n_rows, seed)
                theirs = zip(
                    ("mgcv", "k=100"), mgcv_errors(rows, new, family, (30, 100)), strict=True
                )
                case = {"rows": f"{n_rows} {layout}, {family}", "surface": surface}
                lines.append(case | our_errors(rows, new, family) | dict(theirs))
    table = pd.DataFrame(lines).groupby(["rows", "surface"], sort=False).mean()
    show(f"Root mean squared error at new places, mean of {n_seeds} draws", table)


def real() -> None:
    lines = {}
    for name, columns in REAL.items():
        data = load_dataset(name)
        for label, spatial in {"default": None, "spatial": {"place": columns}}.items():
            start = time.process_time()
            model = estimator_for(data, "GAMformer", spatial=spatial).fit(
                data.X_train, data.y_train
            )
            lines[name, label] = {"CPU seconds": time.process_time() - start} | data.score(model)
    show("GAMformer, on the test rows", pd.DataFrame(lines).T)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["simulated", "real"]:
        {"simulated": simulated, "real": real}[part]()
