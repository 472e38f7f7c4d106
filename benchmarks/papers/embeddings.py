"""NAMformer's Figure 3 and appendix H: can a tree read a feature back from its embedding?"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.tree import DecisionTreeRegressor

from benchmarks.common import show
from benchmarks.datasets import load_dataset
from benchmarks.models._networks import FULL_WIDTH, FittedNetwork, WithoutShapeHeads, fit_network
from benchmarks.papers._running import command, measure_all, panels, save
from glassformer import Training
from glassformer.methods.namformer.network import Network

_KINDS = {"with": Network, "without": WithoutShapeHeads}
_STAGES = ("uncontextualised", "contextualised")


def measure(heads: str, encoding: str, width: int, rows: int, epochs: int) -> dict[str, float]:
    data = load_dataset("california").with_rows(rows)
    network = replace(FULL_WIDTH, width=width, n_layers=3, encoding=encoding)
    fitted = fit_network(data, 0, _KINDS[heads], network, Training(max_epochs=epochs))
    tables = [X.dropna() for X in (data.X_train, data.X_test)]
    (train, test), (x, x_test) = (_tokens(fitted, X) for X in tables), map(fitted.values, tables)
    return {stage: _mean_r2(train[stage], x, test[stage], x_test) for stage in _STAGES}


@torch.no_grad()
def _tokens(fitted: FittedNetwork, X: pd.DataFrame) -> dict[str, np.ndarray]:
    """(rows, features, width), before the layers and as the last one reads them.

    The last layer itself updates only the CLS token.
    """
    network, seen = fitted.network, []
    inputs = network.inputs(fitted.binned(X))
    with network.encoder.last.register_forward_pre_hook(lambda _, given: seen.append(given[0])):
        network(*inputs)
    stages = network.embeddings(*inputs), seen[0][1:].transpose(0, 1)
    return {stage: tokens.numpy() for stage, tokens in zip(_STAGES, stages, strict=True)}


def _mean_r2(tokens: np.ndarray, x: np.ndarray, new: np.ndarray, new_x: np.ndarray) -> float:
    trees = (DecisionTreeRegressor(random_state=0).fit(tokens[:, j], v) for j, v in enumerate(x.T))
    return np.mean([tree.score(new[:, j], new_x[:, j]) for j, tree in enumerate(trees)])


def main(
    folder: Path, *, rows: int = 2_000, widths: tuple[int, ...] = (16, 32), epochs: int = 15
) -> None:
    """The paper uses all of california, five folds, four layers and a width of 64."""
    grid = {"heads": _KINDS, "encoding": ["thermometer", "standard"], "width": widths}
    results = measure_all(folder / "embeddings.json", measure, **grid, rows=[rows], epochs=[epochs])
    table = results.set_index(list(grid))[list(_STAGES)]
    show(f"NAMformer's Figure 3: mean test R². {rows:,} rows, up to {epochs} epochs", table)
    print("The paper: at least 0.96 from uncontextualised embeddings, at every width.")
    figure, [axes] = panels(1, 2)
    for ax, stage in zip(axes, _STAGES, strict=True):
        table[stage].unstack(["heads", "encoding"]).plot(
            ax=ax, marker="o", title=stage, ylabel="R²"
        )
        ax.legend(fontsize="x-small")
    save(figure, folder / "embeddings.png")


if __name__ == "__main__":
    command(main)
