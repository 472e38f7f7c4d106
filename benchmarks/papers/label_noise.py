"""GAMformer's appendix C.3 and Figure 9b: do wrong labels hurt it more than they hurt EBM?"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import show
from benchmarks.papers._curves import MODELS, auc, draw_curves, mean_auc, two_centroids
from benchmarks.papers._models import EBM_NOTE
from benchmarks.papers._running import command, measure_all, panels, save


def measure(model: str, flipped_share: float, seed: int) -> dict[str, float]:
    """Only training labels are flipped."""
    data = two_centroids(0.5, seed)
    is_flipped = np.random.default_rng([seed, 1]).random(len(data.y_train)) < flipped_share
    return auc(model, replace(data, y_train=data.y_train ^ is_flipped), seed)


def main(
    folder: Path, *, shares: tuple[float, ...] = (0.0, 0.1, 0.2, 0.3, 0.4), repeats: int = 5
) -> None:
    """The paper repeats each share ten times."""
    grid = {"model": MODELS, "flipped_share": shares, "seed": range(repeats)}
    results = measure_all(folder / "label_noise.json", measure, **grid)
    title = f"GAMformer's Figure 9b: mean AUC over {repeats} draws. {EBM_NOTE}"
    show(title, mean_auc(results, "flipped_share"))
    print("The paper, in a plot: the two lose about as much as each other.")
    figure, [[ax]] = panels(1, 1)
    draw_curves(ax, results, "flipped_share")
    save(figure, folder / "label_noise.png")


if __name__ == "__main__":
    command(main)
