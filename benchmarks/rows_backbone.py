"""The published backbone, shown to learn on a CPU: python -m benchmarks.rows_backbone FOLDER"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.common import MAINS_ONLY, estimator_for, fit_and_score, show
from benchmarks.datasets import load_dataset
from glassformer.common.compute import threads
from glassformer.common.progress import progress_bar
from glassformer.methods.gamformer.backbones.base import Architecture
from glassformer.methods.gamformer.episode import Episode
from glassformer.methods.gamformer.presets import PRESETS
from glassformer.methods.gamformer.pretraining import CHECKPOINT_NAME, Run
from glassformer.methods.gamformer.priors.tasks import Prior, draw_task

SMALL = replace(
    PRESETS["cpu"],
    architecture=Architecture("rows", width=32, n_layers=2, n_heads=2, feedforward=64, n_bins=16),
    prior=Prior(max_rows=200, max_features=8, query_rows=300),
    epochs=20,
    tasks_per_epoch=200,
    learning_rate=3e-3,
    doubling_epochs=(10,),
)


def main(folder: Path) -> None:
    run = Run(SMALL, folder, 0, torch.device("cpu"))
    with progress_bar("Pretraining", show=True) as report:
        run.train(report=report)
    with torch.no_grad():
        losses = np.array(
            [Episode(run.backbone, draw_task(SMALL.prior, 1, k)).loss() for k in range(300)]
        )
    unseen = {"loss_ratio": np.exp(losses.mean()), "share_of_wins": np.mean(losses < 0)}
    show(f"Against the intercept-only model, after {run.seconds:.0f} s", pd.Series(unseen))
    real = {
        data.name: fit_and_score(
            estimator_for(data, "GAMformer", checkpoint=folder / CHECKPOINT_NAME, **MAINS_ONLY),
            data,
        )
        for data in map(load_dataset, ("titanic", "heart_disease"))
    }
    show("Real tables, through the estimator", pd.DataFrame(real).T)


if __name__ == "__main__":
    with threads(1):
        main(Path(sys.argv[1]))
