"""Print the tables of a results file: python -m benchmarks.tables results.jsonl [--data FOLDER]

A score that the file lacks comes from the data folder's peers.csv. A time never does.
A ratio is of mean losses, over the seeds and over the splits that both models have.
"""

import argparse
import os
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import show
from benchmarks.datasets import names_in, peer_scores

GROUPS = ("medium", "extra", "small", "paper", "insurance")
OURS = ("namformer", "namformer_no_remainder", "namformer_tables", "gamformer")
_RECORDED_PEERS = ("linear", "xgboost", "catboost", "ebm", "ebm_main")
_LOSS_PEERS = ("catboost", "xgboost", "ebm", "ebm_main", "ft_transformer", "banded_glm")
_TIMED = ["churn", "abalone", "kin8nm", "grid", "cpu_small", "adult"]
_NEARLY_NOISELESS = 0.02  # a log loss, or a share of the variance
_TIME_PEERS = ("ebm", "catboost", "xgboost", "ft_transformer")


def measured(results: pd.DataFrame, measure: str) -> pd.DataFrame:
    """(data sets and splits, models): the mean over seeds."""
    rows = results.reindex(columns=["dataset", "split", "model", measure]).fillna({"split": 0})
    table = rows.astype({"split": int}).pivot_table(measure, ["dataset", "split"], "model")
    return table.rename_axis(columns=None)


def scores(results: pd.DataFrame, measure: str = "loss") -> pd.DataFrame:
    """As `measured`, with the first split's gaps filled from the peers' recorded scores."""
    recorded = pd.DataFrame({peer: peer_scores(peer)[measure] for peer in _RECORDED_PEERS})
    recorded = recorded.rename_axis("dataset").assign(split=0).set_index("split", append=True)
    table = measured(results, measure).combine_first(recorded)
    return table[[*(m for m in OURS if m in table), *(m for m in table if m not in OURS)]]


def by_set(table: pd.DataFrame) -> pd.DataFrame:
    """The mean over a set's splits, for the models that have all of them."""
    means = table.groupby("dataset").agg(lambda x: x.mean(skipna=False))
    return means.rename_axis(index=None)


def ratio_to(table: pd.DataFrame, model: str, peer: str) -> pd.Series:
    """For each set, of the two means over the splits that both have."""
    means = table.reindex(columns=[model, peer]).dropna().groupby("dataset").mean()
    return means[model] / means[peer]


def ratios(table: pd.DataFrame, peers: tuple[str, ...]) -> pd.DataFrame:
    """Each of our models over each peer, on the sets that have both. Under one is a win."""
    rows = {}
    for model, peer in product(OURS, peers):
        if len(ratio := ratio_to(table, model, peer)):
            rows[model, peer] = {
                "geometric_mean": _geometric_mean(ratio),
                "median": ratio.median(),
                "wins": f"{(ratio < 1).sum()} of {len(ratio)}",
                "worst": ratio.max(),
                "worst_on": ratio.idxmax(),
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def seed_deviations(results: pd.DataFrame, model: str = "namformer") -> pd.Series:
    """For each set with several seeds: the loss's standard deviation over its mean."""
    losses = results[results["model"] == model].groupby(["dataset", "split"])["loss"]
    return ((losses.std() / losses.mean()) ** 2).dropna().groupby("dataset").mean() ** 0.5


def headlines(results: pd.DataFrame) -> pd.DataFrame:
    """The figures that the overview quotes, each with the number of sets behind it."""
    losses, main_sets = scores(results), names_in("medium", "extra")

    def loss(model: str, names: list[str]) -> pd.Series:
        return ratio_to(losses, model, "catboost").filter(names)

    deviations = seed_deviations(results)
    own = measured(results, "loss").reindex(columns=["namformer"])["namformer"]
    noisy = deviations[own.groupby("dataset").mean().reindex(deviations.index) > _NEARLY_NOISELESS]
    seconds = measured(results[results["split"] == 0], "cpu_seconds")
    timed = (
        by_set(seconds.reindex(columns=["namformer", "catboost"])).filter(_TIMED, axis=0).dropna()
    )
    figures: dict[str, tuple[pd.Series, Any]] = {
        "tables alone, median, medium and extra": (loss("namformer_tables", main_sets), np.median),
        "tables alone, geometric mean, extra": (
            loss("namformer_tables", names_in("extra")),
            _geometric_mean,
        ),
        "gamformer, median, medium and extra": (loss("gamformer", main_sets), np.median),
        "namformer, median, medium and extra": (loss("namformer", main_sets), np.median),
        "namformer, worst, medium and extra": (loss("namformer", main_sets), np.max),
        "namformer, median, small": (loss("namformer", names_in("small")), np.median),
        "namformer, worst, small": (loss("namformer", names_in("small")), np.max),
        "namformer's seeds, median deviation": (deviations, np.median),
        "namformer's seeds, worst with noise": (noisy, np.max),
        "namformer's total time": (timed["namformer"] / timed["catboost"].sum(), np.sum),
    }
    rows = {
        name: {"figure": how(x), "sets": len(x), "on": x.idxmax() if how is np.max else ""}
        for name, (x, how) in figures.items()
        if len(x)
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def _geometric_mean(ratio: pd.Series) -> float:
    return float(np.exp(np.log(ratio).mean()))


def average_ranks(losses: pd.DataFrame) -> pd.DataFrame:
    """Among the models that have every set, since ranks in different fields do not compare."""
    ranks = losses.dropna(axis="columns").rank(axis="columns")
    return pd.DataFrame({"rank": ranks.mean(), "deviation": ranks.std(ddof=0)}).sort_values("rank")


def show_group(group: str, losses: pd.DataFrame, seconds: pd.DataFrame) -> None:
    tables = {
        "test loss": by_set(losses),
        "loss over CatBoost's": pd.DataFrame(
            {model: ratio_to(losses, model, "catboost") for model in OURS if model in losses}
        ),
        "loss over a peer's": ratios(losses, _LOSS_PEERS),
        f"average rank on {len(by_set(losses))} sets": average_ranks(by_set(losses)),
        "CPU seconds a fit": by_set(seconds),
        "CPU seconds over a peer's": ratios(seconds, _TIME_PEERS),
    }
    for title, table in tables.items():
        if not table.empty:
            show(f"{group}: {title}", table)


def _on_sets(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    rows = table[table.index.get_level_values("dataset").isin(names)]
    return rows.dropna(how="all").dropna(axis="columns", how="all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="files from benchmarks.run")
    parser.add_argument("--data", help="the data folder; the default is $GLASSFORMER_DATA")
    parser.add_argument("--sets", nargs="+", help="one table of these sets, not one a group")
    arguments = parser.parse_args()
    if arguments.data:
        os.environ["GLASSFORMER_DATA"] = arguments.data
    results = pd.concat(pd.read_json(path, lines=True) for path in arguments.results)
    results["split"] = results.reindex(columns=["split"])["split"].fillna(0)
    losses, seconds = scores(results), measured(results, "cpu_seconds")
    groups = {"chosen sets": arguments.sets} if arguments.sets else {g: names_in(g) for g in GROUPS}
    for group, names in groups.items():
        if fitted := [name for name in names if name in set(results["dataset"])]:
            show_group(group, _on_sets(losses, fitted), _on_sets(seconds, fitted))
    if len(deviations := seed_deviations(results)):
        show("namformer: deviation between seeds", deviations)
    show("headlines, beside CatBoost", headlines(results))


if __name__ == "__main__":
    main()
