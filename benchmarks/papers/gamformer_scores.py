"""GAMformer's Table 2: its AUC beside other additive models' and black boxes'."""

from pathlib import Path

from benchmarks.common import show
from benchmarks.papers._models import EBM_PAIRS_NOTE, fit_quickly, load_fold, usual_score
from benchmarks.papers._published import GAMFORMER_AUC
from benchmarks.papers._running import beside, command, measure_all

_FOLDS = 10


def measure(model: str, dataset: str, fold: int) -> dict[str, float]:
    data = load_fold(dataset, fold, _FOLDS)
    return {"auc": 100 * usual_score(data, fit_quickly(model, data, fold))}


def main(
    folder: Path,
    *,
    sets: tuple[str, ...] = tuple(GAMFORMER_AUC),
    models: tuple[str, ...] = tuple(GAMFORMER_AUC.index),
    folds: int = _FOLDS,
) -> None:
    """Our GAMformer has mains only, like the paper's."""
    grid = {"model": models, "dataset": sets, "fold": range(folds)}
    results = measure_all(folder / "gamformer_scores.json", measure, **grid)
    by_fold = results.groupby(["model", "dataset"])["auc"]
    show(
        f"GAMformer's Table 2: AUC in per cent. {folds} of {_FOLDS} folds. {EBM_PAIRS_NOTE}",
        beside(by_fold.mean().unstack().loc[list(models)], GAMFORMER_AUC),
    )
    show("Our standard error between folds", by_fold.sem().unstack().loc[list(models)])


if __name__ == "__main__":
    command(main)
