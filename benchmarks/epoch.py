"""One network against the reference FT-Transformer of equal size: python -m benchmarks.epoch

Dropout is off in both, batches are of 256 rows, and each time is the best of several.
"""

from collections.abc import Callable
from copy import deepcopy
from timeit import timeit

import numpy as np
import pandas as pd
import torch

from benchmarks.common import estimator_for, show
from benchmarks.datasets import Dataset, load_dataset
from benchmarks.models._networks import FULL_WIDTH
from benchmarks.models.ft_transformer import BATCH_ROWS, Refit
from glassformer import Training, Transformer
from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.splits import Split
from glassformer.families.objective import Objective
from glassformer.fitting.problem import read_problem
from glassformer.methods.namformer.bags import Place, _encoded
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.training import Pupil, _Trainer

_REPEATS = 4
Jobs = dict[str, Callable[[], object]]


def ours(data: Dataset, shape: Transformer) -> Jobs:
    recipe = estimator_for(data, "NAMformer")._recipe()
    problem = read_problem(data.X_train, data.y_train, None, recipe)
    sample, family = problem.sample, problem.family
    objective = Objective.of(family, sample)
    split = Split(np.arange(len(sample)), np.arange(0))
    rows = _encoded(sample, objective, Place(0, split), shape)
    network = Network(rows.axes, family.n_scores, shape)
    network.embeddings.calibrate(rows, objective.weight, shape.encoding, 0.1)
    pupil = Pupil(network, rows, split)
    trainer = _Trainer([pupil], objective, Training(batch_size=BATCH_ROWS, feature_dropout=0))
    fitted = deepcopy(network).eval()
    return {
        "epoch": trainer.run_epoch,
        "prediction": lambda: fitted.score(bin_rows(sample.values, rows.axes)),
    }


def reference(data: Dataset, shape: Transformer) -> Jobs:
    model = Refit(
        data,
        n_blocks=shape.n_layers,
        d_block=shape.width,
        attention_n_heads=shape.n_heads,
        ffn_d_hidden_multiplier=1.5,
        attention_dropout=0.0,
        ffn_dropout=0.0,
    )
    rows = torch.arange(len(data.y_train))
    return {
        "epoch": lambda: model.run_epoch(rows),
        "prediction": lambda: model.score(model.encode(data.X_train), rows),
    }


def speed_ups(data: Dataset, shape: Transformer) -> dict[str, float]:
    both, found = (reference(data, shape), ours(data, shape)), {}
    for job in ("epoch", "prediction"):
        # In turns, so that a change in the machine's load falls on both.
        times = pd.DataFrame(
            [timeit(jobs[job], number=1) for jobs in both] for _ in range(_REPEATS)
        )
        found[job] = times[0].min() / times[1].min()
    return found


def main() -> None:
    torch.set_num_threads(1)
    names = ("churn", "abalone", "kin8nm")
    table = pd.DataFrame([speed_ups(load_dataset(name), FULL_WIDTH) for name in names], names)
    show("The reference's time over ours, at our default size", table)


if __name__ == "__main__":
    main()
