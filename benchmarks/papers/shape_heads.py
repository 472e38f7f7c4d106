"""NAMformer's Table 2: does the same network lose anything by having shape heads?"""

from dataclasses import replace
from pathlib import Path

from benchmarks.common import show
from benchmarks.models._networks import FULL_WIDTH, WithoutShapeHeads, fit_network
from benchmarks.papers._models import load_fold, usual_score
from benchmarks.papers._published import WITH_AND_WITHOUT_HEADS
from benchmarks.papers._running import beside, command, measure_all
from glassformer import Training
from glassformer.methods.namformer.network import Network

_KINDS = {"with": Network, "without": WithoutShapeHeads}
_FOLDS = 5


def measure(model: str, dataset: str, fold: int, rows: int, epochs: int) -> dict[str, float]:
    """The network with heads trains with feature dropout, as in the paper."""
    encoding, heads = model.split("/")
    data = load_fold(dataset, fold, _FOLDS).with_rows(rows)
    settings = replace(FULL_WIDTH, encoding=encoding), Training(max_epochs=epochs)
    return {"score": usual_score(data, fit_network(data, fold, _KINDS[heads], *settings).predict)}


def main(
    folder: Path,
    *,
    sets: tuple[str, ...] = ("california", "churn"),
    folds: int = 2,
    rows: int = 2_000,
    epochs: int = 30,
) -> None:
    """The paper runs all five folds on all rows, with the wider network of its appendix F."""
    models = list(WITH_AND_WITHOUT_HEADS.index)
    grid = {"model": models, "dataset": sets, "fold": range(folds), "rows": [rows]}
    results = measure_all(folder / "shape_heads.json", measure, **grid, epochs=[epochs])
    by_fold = results.groupby(["model", "dataset"])["score"]
    show(
        f"NAMformer's Table 2: MSE, or AUC for classes, with and without shape heads. {folds} of "
        f"{_FOLDS} folds, {rows:,} training rows, our default network, up to {epochs} epochs",
        beside(by_fold.mean().unstack().loc[models], WITH_AND_WITHOUT_HEADS),
    )
    show("Our standard deviation between folds", by_fold.std().unstack().loc[models])


if __name__ == "__main__":
    command(main)
