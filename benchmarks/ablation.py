"""What pretraining earns: python -m benchmarks.ablation

The network is swapped for a fixed smoother, and then the rounds are dropped too. Both substitutes
are tuned on the same prior and loss as the network.
"""

import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import torch

from benchmarks.common import MAINS_ONLY, estimator_for, fit_and_score, show
from benchmarks.datasets import load_dataset, names_in
from benchmarks.gamformer import overall
from glassformer.common.compute import threads
from glassformer.gam.fit import Gam
from glassformer.gam.terms.atoms import KINDS, atom_kinds
from glassformer.methods.gamformer.backbones.base import Backbone, Written
from glassformer.methods.gamformer.backbones.bins import BinsBackbone
from glassformer.methods.gamformer.backbones.blocks import blocks_of
from glassformer.methods.gamformer.backbones.rounds import run_rounds
from glassformer.methods.gamformer.checkpoint import load_checkpoint
from glassformer.methods.gamformer.episode import Episode
from glassformer.methods.gamformer.presets import PRESETS
from glassformer.methods.gamformer.pretraining import Run
from glassformer.methods.gamformer.priors.tasks import draw_task

CPU = torch.device("cpu")
TUNING = replace(
    PRESETS["cpu"],
    epochs=12,
    tasks_per_epoch=200,
    learning_rate=0.08,
    final_learning_rate=0.002,
    doubling_epochs=(6,),
)
UNSEEN_SEED, UNSEEN_TASKS = 1234, 400


class FixedSmoother(Backbone):
    """One variance for each kind of atom, log-linear in the table's size and the family."""

    n_knots = BinsBackbone.n_knots

    def __init__(self, kinds: tuple[str, ...], n_rounds: int) -> None:
        super().__init__(replace(TUNING.architecture, n_rounds=n_rounds))
        self.is_allowed = torch.tensor([kind in kinds for kind in KINDS])
        self.rule = torch.nn.Parameter(torch.zeros(len(KINDS), 5))

    def forward(self, gam: Gam) -> Written:
        family, blocks = gam.objective.family, blocks_of(gam.terms)
        sizes = np.log([len(gam.rows) / 500, len(gam.terms) / 12, family.n_scores])
        tuned = self.rule @ self.tensor(np.array([1, family.has_known_dispersion, *sizes])) - 3
        by_kind = torch.where(self.is_allowed, tuned, -20.0)
        kinds = [atom_kinds(term.axes[0]) for term in gam.terms]
        chosen = [by_kind[block.by_atom(kinds).astype(int)] for block in blocks]
        return run_rounds(lambda _: chosen, gam, blocks, self.architecture.n_rounds)


def tuned(smoother: FixedSmoother) -> Backbone:
    build = mock.patch(
        "glassformer.methods.gamformer.pretraining.build_backbone", return_value=smoother
    )
    with build, tempfile.TemporaryDirectory() as folder:
        Run(TUNING, Path(folder), 0, CPU).train()
    return smoother


def on_unseen_tasks(backbone: Backbone) -> float:
    tasks = (draw_task(TUNING.prior, UNSEEN_SEED, k) for k in range(UNSEEN_TASKS))
    with torch.no_grad():
        return float(np.exp(np.mean([Episode(backbone, task).loss() for task in tasks])))


def on_real_sets(backbone: Backbone, group: str) -> dict[str, float]:
    with mock.patch(
        "glassformer.methods.gamformer.checkpoint.load_checkpoint", return_value=backbone
    ):
        sets = map(load_dataset, names_in(group))
        scores = pd.DataFrame(
            fit_and_score(estimator_for(d, "GAMformer", **MAINS_ONLY), d) for d in sets
        )
    return {f"{group}_{name}": value for name, value in overall(scores).items()}


def main() -> None:
    backbones = {
        "linear start": tuned(FixedSmoother(("line", "level"), n_rounds=1)),
        "fixed smoother": tuned(FixedSmoother(KINDS, TUNING.architecture.n_rounds)),
        "network": load_checkpoint(None, CPU),
    }
    results = {
        name: {"synthetic_loss": on_unseen_tasks(backbone)}
        | on_real_sets(backbone, "extra")
        | on_real_sets(backbone, "small")
        for name, backbone in backbones.items()
    }
    show("Synthetic loss is relative to the intercept-only model's", pd.DataFrame(results).T)


if __name__ == "__main__":
    with threads(1):
        main()
