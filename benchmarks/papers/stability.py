"""NAMformer's Figures 4 and 5: how much do the shapes move from one seed to the next?"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import show
from benchmarks.datasets import load_dataset
from benchmarks.papers._running import LEAN, command, measure_all, panels, save
from benchmarks.simulation import simulate, true_effects
from glassformer import NAMformerRegressor, Training

_FEATURES = {"simulation": ["x1", "x2", "x3", "x4"], "california": ["latitude", "longitude"]}
_WAYS = ("dropout", "projection")
_POINTS = 200


def _rows(dataset: str, rows: int) -> tuple[pd.DataFrame, np.ndarray, pd.DataFrame]:
    """The training rows and their target, and the rows at which the shapes are read."""
    if dataset == "simulation":
        return *simulate(rows, 4, 0), simulate(_POINTS, 4, 1)[0]
    data = load_dataset(dataset).with_rows(rows)
    return data.X_train, data.y_train, data.X_test.head(_POINTS)


def measure(dataset: str, identify: str, seed: int, rows: int, epochs: int) -> dict[str, list]:
    X, y, points = _rows(dataset, rows)
    settings = {"identify": identify, "training": Training(max_epochs=epochs), "n_bags": 1}
    terms = NAMformerRegressor(**settings, **LEAN, random_state=seed).fit(X, y).explain(points)
    return (terms - terms.mean())[_FEATURES[dataset]].to_dict("list")


def _draw(results: pd.DataFrame, dataset: str, points: pd.DataFrame, path: Path) -> None:
    figure, axes = panels(len(_WAYS), len(_FEATURES[dataset]))
    for row, (identify, runs) in zip(axes, results.groupby("identify"), strict=True):
        for ax, name in zip(row, _FEATURES[dataset], strict=True):
            order = points[name].to_numpy().argsort()
            x = points[name].iloc[order]
            ax.plot(x, np.stack(runs[name]).T[order], color="C0", alpha=0.5, linewidth=1)
            if dataset == "simulation":
                ax.plot(x, true_effects(points)[name].iloc[order], "k--", label="truth")
                ax.legend()
            ax.set(xlabel=name, title=identify)
    save(figure, path)


def _spread(shapes: pd.Series) -> float:
    curves = np.stack(shapes)
    return np.sqrt(curves.var(axis=0, ddof=1).mean()) / curves.mean(axis=0).std()


def main(folder: Path, *, rows: int = 2_000, seeds: int = 4, epochs: int = 30) -> None:
    """The paper draws 25 seeds, on all rows. A fit here is one network; the default has more."""
    grid = {"identify": _WAYS, "seed": range(seeds), "rows": [rows], "epochs": [epochs]}
    for dataset, names in _FEATURES.items():
        results = measure_all(folder / "stability.json", measure, dataset=[dataset], **grid)
        show(
            f"NAMformer's Figures 4 and 5, {dataset}: a shape's deviation between {seeds} seeds, "
            f"over its own size. {rows:,} rows, one network, up to {epochs} epochs",
            results.groupby("identify")[names].agg(_spread),
        )
        _draw(results, dataset, _rows(dataset, rows)[2], folder / f"stability_{dataset}.png")
    print("The paper gives plots of 25 runs and no number, and finds the true shapes recovered.")


if __name__ == "__main__":
    command(main)
