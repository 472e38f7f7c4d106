"""GAMformer's appendix C.1 and Figure 8: does it keep gaining from more training rows?"""

from dataclasses import replace
from pathlib import Path

from sklearn.utils import resample

from benchmarks.common import show
from benchmarks.datasets import load_dataset
from benchmarks.papers._curves import MODELS, auc, draw_curves, mean_auc
from benchmarks.papers._models import EBM_NOTE
from benchmarks.papers._running import command, measure_all, panels, save


def measure(model: str, dataset: str, rows: int, seed: int) -> dict[str, float]:
    """Rows are drawn with replacement, as in the paper, and the test rows stay the same."""
    data = load_dataset(dataset)
    X, y = resample(data.X_train, data.y_train, n_samples=rows, random_state=seed)
    return auc(model, replace(data, X_train=X, y_train=y), seed)


def main(
    folder: Path,
    *,
    sets: tuple[str, ...] = ("telco_churn", "support2", "adult"),
    rows: tuple[int, ...] = (125, 500, 1_000, 4_000),
    repeats: int = 2,
) -> None:
    """The paper draws each size three times."""
    grid = {"model": MODELS, "dataset": sets, "rows": rows, "seed": range(repeats)}
    results = measure_all(folder / "training_size.json", measure, **grid)
    title = f"GAMformer's Figure 8: mean AUC over {repeats} draws. {EBM_NOTE}"
    show(title, mean_auc(results, ["dataset", "rows"]))
    print("The paper, in a plot: GAMformer gains up to 1,000 rows, and with more EBM is ahead.")
    figure, [axes] = panels(1, len(sets))
    for ax, (name, runs) in zip(axes, results.groupby("dataset"), strict=True):
        draw_curves(ax, runs, "rows")
        ax.set(title=name, xscale="log")
    save(figure, folder / "training_size.png")


if __name__ == "__main__":
    command(main)
