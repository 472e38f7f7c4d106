"""GAMformer's appendix C: its AUC beside main-effects EBM's, as one thing is varied."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.model_selection import train_test_split

from benchmarks.datasets import Dataset
from benchmarks.papers._models import fit_quickly, usual_score

MODELS = ("gamformer", "ebm_main")
_ROWS, _FEATURES, _BOOTSTRAPS = 300, 20, 1000
# The paper does not say how far apart its centroids are. At this distance the best AUC is 0.96.
_DISTANCE = 2.5


def auc(model: str, data: Dataset, seed: int) -> dict[str, float]:
    return {"auc": usual_score(data, fit_quickly(model, data, seed))}


def two_centroids(minority_share: float, seed: int) -> Dataset:
    """300 rows of 20 unit normal features around two centroids, split 75 to 25."""
    rng = np.random.default_rng(seed)
    y = (np.arange(_ROWS) < round(minority_share * _ROWS)).astype(int)
    direction = rng.normal(size=_FEATURES)
    shift = _DISTANCE * direction / np.linalg.norm(direction)
    X = pd.DataFrame(rng.normal(size=(_ROWS, _FEATURES)) + np.outer(y, shift)).add_prefix("x")
    parts = train_test_split(X, y, test_size=0.25, random_state=seed, stratify=y)
    return Dataset("two centroids", True, *parts)


def mean_auc(results: pd.DataFrame, by: str | list[str]) -> pd.DataFrame:
    return results.pivot_table("auc", by, "model")[list(MODELS)]


def draw_curves(ax: Axes, results: pd.DataFrame, varied: str) -> None:
    """Each model's mean AUC, in a band from the 5th to the 95th percentile of its bootstrap."""
    rng = np.random.default_rng(0)
    for model, runs in results.groupby("model"):
        table = runs.pivot(index=varied, columns="seed", values="auc")
        draws = rng.integers(table.shape[1], size=(_BOOTSTRAPS, table.shape[1]))
        band = np.quantile(table.to_numpy()[:, draws].mean(axis=2), [0.05, 0.95], axis=1)
        [line] = ax.plot(table.mean(axis="columns"), marker="o", label=model)
        ax.fill_between(table.index, *band, color=line.get_color(), alpha=0.2)
    ax.set(xlabel=varied.replace("_", " "), ylabel="AUC")
    ax.legend()
