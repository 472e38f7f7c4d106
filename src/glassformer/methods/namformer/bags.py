"""Fitting the networks, each with its own held-out rows, knots and step size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import joblib
import numpy as np
import torch

from glassformer.common.compute import seeded, threads
from glassformer.common.progress import Progress
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import add_tree_knots, quantile_axes
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import Split
from glassformer.families.empirical import design_effects
from glassformer.families.objective import Objective
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.settings import Training, Transformer
from glassformer.methods.namformer.training import OnEpoch, train

# Small steps suit smooth effects and large ones suit jumps, so the bags take turns.
_STEP_SIZES = (0.1, 0.3, 0.15)
_USUAL_EPOCHS = 20
# Below this many cells, starting a process takes longer than training a bag.
_FEWEST_CELLS_FOR_PROCESSES = 15_000


@dataclass(frozen=True, eq=False)
class Bag:
    network: Network
    split: Split
    score: np.ndarray
    """(rows, scores) on all rows, in the objective's standard units."""

    @property
    def held_out_score(self) -> np.ndarray:
        return self.score[self.split.held_out]


def fit_bags(
    sample: Sample,
    objective: Objective,
    splits: Sequence[Split],
    settings: tuple[Transformer, Training],
    rng: np.random.Generator,
    device: torch.device,
    n_jobs: int | None,
    progress: Progress,
) -> list[Bag]:
    """Each bag takes one thread, so the result is the same however they are shared out."""
    jobs = [
        (sample, objective, split, settings, int(rng.integers(2**63)), device, k)
        for k, split in enumerate(splits)
    ]
    n_workers = count_workers(n_jobs, sample, len(jobs), device)
    if n_workers == 1:
        return [fit_bag(*job, _reporter(progress, job[-1], len(jobs), settings[1])) for job in jobs]
    bags: list[Bag] = []
    progress(0.0, f"training {len(jobs)} bags")
    parallel = joblib.Parallel(n_workers, max_nbytes=None, return_as="generator")
    for bag in parallel(joblib.delayed(fit_bag)(*job) for job in jobs):
        bags.append(bag)
        progress(len(bags) / len(jobs), f"bag {len(bags)} of {len(jobs)} is trained")
    return bags


def fit_bag(
    sample: Sample,
    objective: Objective,
    split: Split,
    settings: tuple[Transformer, Training],
    seed: int,
    device: torch.device,
    bag_number: int = 0,
    on_epoch: OnEpoch | None = None,
) -> Bag:
    (transformer, training), train_objective = settings, objective.take(split.train)
    # Knots from held-out rows would make noise look real to early stopping.
    axes = _encoding_axes(sample.take(split.train), train_objective, transformer)
    rows = bin_rows(sample.values, axes)
    train_rows = rows.take(split.train)
    with threads(1), seeded(seed, device), torch.enable_grad():
        network = Network(axes, objective.family.n_scores, transformer).float()
        step_size = _STEP_SIZES[bag_number % len(_STEP_SIZES)]
        network.embeddings.calibrate(
            train_rows, train_objective.weight, transformer.encoding, step_size
        )
        network = train(network.to(device), rows, objective, split, training, on_epoch)
        return Bag(network, split, network.score(rows))


def count_workers(n_jobs: int | None, sample: Sample, n_bags: int, device: torch.device) -> int:
    backend, configured = joblib.parallel.get_active_backend()
    if getattr(backend, "uses_threads", False):
        return 1  # Threads would share torch's one random stream.
    if not isinstance(backend, joblib.parallel.LokyBackend):
        return n_jobs or configured or -1
    if n_jobs is None and (
        device.type != "cpu" or sample.values.size < _FEWEST_CELLS_FOR_PROCESSES
    ):
        return 1
    n_cores = joblib.effective_n_jobs(n_jobs or configured or -1)
    # Three bags at once finish sooner on two cores than two and then one.
    return n_bags if n_jobs is None and n_cores < n_bags < 2 * n_cores else min(n_cores, n_bags)


def _reporter(progress: Progress, bag_number: int, n_bags: int, training: Training) -> OnEpoch:
    def on_epoch(epoch: int, loss: float) -> None:
        done = max(epoch / (epoch + _USUAL_EPOCHS), epoch / training.max_epochs)
        progress((bag_number + done) / n_bags, f"bag {bag_number + 1} of {n_bags}, epoch {epoch}")

    return on_epoch


def _encoding_axes(
    sample: Sample, objective: Objective, transformer: Transformer
) -> tuple[Axis, ...]:
    """Knots at quantiles, and where a tree finds that the target changes."""
    axes = add_tree_knots(
        quantile_axes(sample.features, sample.values, max(transformer.quantile_bins + 1, 2)),
        sample.values,
        objective.residual(),
        sample.target.weight,
        n_leaves=transformer.tree_bins,
        both_sides=transformer.quantile_bins > 0,
        design_effects=design_effects(objective.family, sample),
    )
    return tuple(replace(axis, steps=transformer.encoding == "thermometer") for axis in axes)
