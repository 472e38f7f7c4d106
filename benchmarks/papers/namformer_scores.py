"""NAMformer's Tables 3 to 5: scores against readable models and black boxes, and average ranks."""

from pathlib import Path

import pandas as pd

from benchmarks.common import show
from benchmarks.datasets import load_dataset
from benchmarks.papers._models import EBM_PAIRS_NOTE, fit_quickly
from benchmarks.papers._published import BLACK_BOXES, RANKS, READABLE_MODELS
from benchmarks.papers._running import beside, command, measure_all
from benchmarks.tables import average_ranks, scores

# The reference FT-Transformer takes minutes a set, so it is fitted only if named.
MODELS = (*READABLE_MODELS.index, "xgboost", "mlp")


def measure(model: str, dataset: str) -> dict[str, float]:
    data = load_dataset(dataset)
    return data.score_predictions(fit_quickly(model, data, 0)(data.X_test))


def _usual_scores(results: pd.DataFrame) -> pd.DataFrame:
    """(models, data sets): MSE, or AUC for classes."""
    both = scores(results, "auc").combine_first(scores(results, "loss"))
    return both.xs(0, level="split").T


def _fill_in(known: pd.DataFrame, path: Path, sets: list[str], models: list[str]) -> pd.DataFrame:
    have = _usual_scores(known).reindex(index=models, columns=sets).notna()
    missing = {name: have.index[~have[name]] for name in sets}
    new = [measure_all(path, measure, model=missing[name], dataset=[name]) for name in sets]
    return pd.concat([known, *new])


def _ranks(table: pd.DataFrame) -> pd.DataFrame:
    signs = {name: -1 if load_dataset(name).has_classes else 1 for name in table}
    return average_ranks((table * pd.Series(signs)).T)


def main(
    folder: Path,
    *,
    sets: tuple[str, ...] = tuple(READABLE_MODELS),
    models: tuple[str, ...] = MODELS,
    results: tuple[Path, ...] = (),
) -> None:
    """The paper tunes each model for 50 trials; ours are untuned. Nothing is fitted that is in
    peers.csv, or in the files of benchmarks.run that --results names."""
    empty = pd.DataFrame(columns=["model", "dataset"])
    known = pd.concat([empty, *(pd.read_json(path, lines=True) for path in results)])
    rows = _fill_in(known, folder / "namformer_scores.json", list(sets), list(models))
    ours = _usual_scores(rows)[list(sets)]
    readable = ours.reindex(READABLE_MODELS.index)
    note = f"MSE, or AUC for classes; untuned. Where fitted here, {EBM_PAIRS_NOTE}"
    show(f"NAMformer's Table 3: {note}", beside(readable, READABLE_MODELS))
    show("NAMformer's Table 4", beside(ours.reindex(BLACK_BOXES.index), BLACK_BOXES))
    ranks = beside(_ranks(readable), RANKS)
    shared = READABLE_MODELS.reindex(columns=list(sets)).loc[ranks.index]
    ranks["rank", "paper, these sets"] = _ranks(shared.dropna(axis="columns"))["rank"]
    show(f"NAMformer's Table 5: ours on {len(sets)} sets, and the paper's on 15", ranks)


if __name__ == "__main__":
    command(main)
