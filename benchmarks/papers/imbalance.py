"""GAMformer's appendix C.2 and Figure 9a: does a rare class hurt it more than it hurts EBM?"""

from pathlib import Path

from benchmarks.common import show
from benchmarks.papers._curves import MODELS, auc, draw_curves, mean_auc, two_centroids
from benchmarks.papers._models import EBM_NOTE
from benchmarks.papers._running import command, measure_all, panels, save


def measure(model: str, minority_share: float, seed: int) -> dict[str, float]:
    return auc(model, two_centroids(minority_share, seed), seed)


def main(
    folder: Path, *, shares: tuple[float, ...] = (0.05, 0.1, 0.25, 0.5), repeats: int = 5
) -> None:
    """The paper repeats each share ten times."""
    grid = {"model": MODELS, "minority_share": shares, "seed": range(repeats)}
    results = measure_all(folder / "imbalance.json", measure, **grid)
    title = f"GAMformer's Figure 9a: mean AUC over {repeats} draws. {EBM_NOTE}"
    show(title, mean_auc(results, "minority_share"))
    print("The paper, in a plot: GAMformer is ahead on average, and imbalance does not hurt it.")
    figure, [[ax]] = panels(1, 1)
    draw_curves(ax, results, "minority_share")
    save(figure, folder / "imbalance.png")


if __name__ == "__main__":
    command(main)
