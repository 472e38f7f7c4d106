"""Print the tables of a results file: python -m benchmarks.tables results.jsonl [--data FOLDER]

A score that the file lacks comes from the data folder's peers.csv. A time never does.
"""

import argparse
import os
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import show
from benchmarks.datasets import names_in, peer_scores

GROUPS = ("medium", "extra", "small", "paper", "insurance")
OURS = ("namformer", "namformer_no_remainder", "namformer_tables", "gamformer")
_RECORDED_PEERS = ("linear", "xgboost", "catboost", "ebm", "ebm_main")
_LOSS_PEERS = ("catboost", "xgboost", "ebm", "ebm_main", "ft_transformer", "banded_glm")
_TIME_PEERS = ("ebm", "catboost", "xgboost", "ft_transformer")


def measured(results: pd.DataFrame, measure: str) -> pd.DataFrame:
    """(data sets, models): the mean over seeds."""
    rows = results.reindex(columns=["dataset", "model", measure])
    return rows.pivot_table(measure, "dataset", "model").rename_axis(index=None, columns=None)


def scores(results: pd.DataFrame, measure: str = "loss") -> pd.DataFrame:
    """As `measured`, with the gaps filled from the peers' recorded scores."""
    recorded = pd.DataFrame({peer: peer_scores(peer)[measure] for peer in _RECORDED_PEERS})
    table = measured(results, measure).combine_first(recorded).rename_axis(index=None)
    return table[[*(m for m in OURS if m in table), *(m for m in table if m not in OURS)]]


def ratios(table: pd.DataFrame, peers: tuple[str, ...]) -> pd.DataFrame:
    """Each of our models over each peer, on the sets that have both. Under one is a win."""
    rows = {}
    for model, peer in product(OURS, peers):
        if model in table and peer in table and len(ratio := (table[model] / table[peer]).dropna()):
            rows[model, peer] = {
                "geometric_mean": np.exp(np.log(ratio).mean()),
                "median": ratio.median(),
                "wins": f"{(ratio < 1).sum()} of {len(ratio)}",
                "worst": ratio.max(),
                "worst_on": ratio.idxmax(),
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def average_ranks(losses: pd.DataFrame) -> pd.DataFrame:
    """Among the models that have every set, since ranks in different fields do not compare."""
    ranks = losses.dropna(axis="columns").rank(axis="columns")
    return pd.DataFrame({"rank": ranks.mean(), "deviation": ranks.std(ddof=0)}).sort_values("rank")


def show_group(group: str, losses: pd.DataFrame, seconds: pd.DataFrame) -> None:
    tables = {
        "test loss": losses,
        "loss over a peer's": ratios(losses, _LOSS_PEERS),
        f"average rank on {len(losses)} sets": average_ranks(losses),
        "CPU seconds a fit": seconds,
        "CPU seconds over a peer's": ratios(seconds, _TIME_PEERS),
    }
    for title, table in tables.items():
        if not table.empty:
            show(f"{group}: {title}", table)


def _on_sets(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return table.reindex(names).dropna(how="all").dropna(axis="columns", how="all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="files from benchmarks.run")
    parser.add_argument("--data", help="the data folder; the default is $GLASSFORMER_DATA")
    parser.add_argument("--sets", nargs="+", help="one table of these sets, not one a group")
    arguments = parser.parse_args()
    if arguments.data:
        os.environ["GLASSFORMER_DATA"] = arguments.data
    results = pd.concat(pd.read_json(path, lines=True) for path in arguments.results)
    losses, seconds = scores(results), measured(results, "cpu_seconds")
    groups = {"chosen sets": arguments.sets} if arguments.sets else {g: names_in(g) for g in GROUPS}
    for group, names in groups.items():
        if fitted := [name for name in names if name in set(results["dataset"])]:
            show_group(group, _on_sets(losses, fitted), _on_sets(seconds, fitted))


if __name__ == "__main__":
    main()
