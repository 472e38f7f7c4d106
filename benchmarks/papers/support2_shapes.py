"""GAMformer's shapes beside EBM's, as in its appendix G. support2 stands in for MIMIC."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit

from benchmarks.common import show
from benchmarks.datasets import Dataset, load_dataset
from benchmarks.papers._curves import MODELS
from benchmarks.papers._models import EBM_NOTE, fit_quickly
from benchmarks.papers._running import command, measure_all, panels, save

_FEATURES = ["age", "scoma", "sps", "aps", "hday", "meanbp", "hrt", "pafi", "bili"]
_QUANTILES = np.linspace(0.01, 0.99, 99)


def _points(data: Dataset) -> pd.DataFrame:
    return data.X_train[_FEATURES].quantile(_QUANTILES, interpolation="lower")


def measure(model: str, seed: int, rows: int) -> dict[str, list[float]]:
    """Each shape at its feature's quantiles, centred: move it, and hold the others still."""
    data = load_dataset("support2")
    predict = fit_quickly(model, data.with_rows(rows, seed), seed)
    still = data.X_train.iloc[[0] * len(_QUANTILES)]
    moved = {name: still.assign(**{name: x.to_numpy()}) for name, x in _points(data).items()}
    shapes = pd.DataFrame({name: logit(predict(X)[:, 1]) for name, X in moved.items()})
    return (shapes - shapes.mean()).to_dict("list")


def _draw(shapes: dict[str, pd.DataFrame], path: Path) -> None:
    figure, axes = panels(3, 3)
    for ax, (name, x) in zip(axes.flat, _points(load_dataset("support2")).items(), strict=True):
        for model, runs in shapes.items():
            curves = np.stack(runs[name])
            [line] = ax.plot(x, curves.mean(axis=0), label=model)
            ax.fill_between(x, curves.min(0), curves.max(0), color=line.get_color(), alpha=0.2)
        ax.plot(x, np.zeros(len(x)), "k|", alpha=0.3, transform=ax.get_xaxis_transform())
        ax.set(xlabel=name, ylabel="log-odds of death")
    axes[0, 0].legend()
    save(figure, path)


def main(folder: Path, *, rows: int = 5_000, repeats: int = 3) -> None:
    """The paper fits 30 of each model to 10,000 rows. Our bands span the fits' range."""
    grid = {"model": MODELS, "seed": range(repeats), "rows": [rows]}
    results = measure_all(folder / "support2_shapes.json", measure, **grid)
    shapes = {model: results.loc[results["model"] == model, _FEATURES] for model in MODELS}
    ours, ebm = (
        pd.DataFrame({name: np.stack(runs[name]).mean(axis=0) for name in _FEATURES})
        for runs in shapes.values()
    )
    table = {"correlation": ours.corrwith(ebm), "gamformer_size": ours.std(), "ebm_size": ebm.std()}
    title = f"Shapes on support2: the mean of {repeats} fits to {rows:,} rows. {EBM_NOTE}"
    show(title, pd.DataFrame(table))
    print("The paper gives plots on MIMIC and no number, and notes that some shapes differ.")
    _draw(shapes, folder / "support2_shapes.png")


if __name__ == "__main__":
    command(main)
