"""Fitting the networks, each with its own start, waves and step size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import joblib
import numpy as np
import torch

from glassformer.common.compute import seeded, threads
from glassformer.common.progress import Progress
from glassformer.data.grid.binning import BinnedRows, bin_rows
from glassformer.data.grid.knots import add_tree_knots, quantile_axes
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import Split
from glassformer.families.empirical import design_effects
from glassformer.families.objective import Objective
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.settings import Training, Transformer
from glassformer.methods.namformer.training import Course, OnEpoch, Pupil

# Small steps suit smooth effects and large ones suit jumps, so the bags take turns.
_STEP_SIZES = (0.1, 0.3, 0.15)
# So do short waves and long ones.
_FREQUENCIES = (3.0, 0.5, 3.0, 0.0)
_USUAL_EPOCHS = 20
# Beyond this arithmetic takes most of a step, and bags gain more from a process each.
_PACK, _MOST_CELLS_FOR_A_PACK = 4, 400_000
# Below this many cells, starting a process takes longer than training a bag.
_FEWEST_CELLS_FOR_PROCESSES = 15_000


@dataclass(frozen=True, eq=False)
class Bag:
    network: Network
    split: Split
    score: np.ndarray
    """(rows, scores) on all rows, in the objective's standard units."""
    judged_score: np.ndarray
    """The same, from before the network saw any held-out row."""

    @property
    def held_out_score(self) -> np.ndarray:
        return self.score[self.split.held_out]


class Place(NamedTuple):
    """One bag's part in a fit."""

    number: int
    split: Split
    beside: np.ndarray | None = None
    """All rows' score from the direct GAM of the split's training rows."""
    ends_on_all_rows: bool = False


def fit_bags(
    sample: Sample,
    objective: Objective,
    places: Sequence[Place],
    settings: tuple[Transformer, Training],
    rng: np.random.Generator,
    device: torch.device,
    n_jobs: int | None,
    progress: Progress,
) -> list[Bag]:
    """Each pack takes one thread, so the result is the same however they are shared out."""
    size = pack_size(sample, settings[0])
    packs = [places[start : start + size] for start in range(0, len(places), size)]
    jobs = [(sample, objective, pack, settings, int(rng.integers(2**63)), device) for pack in packs]
    n_workers, bags = count_workers(n_jobs, sample, len(jobs), device), list[Bag]()
    if n_workers == 1:
        for job, pack in zip(jobs, packs, strict=True):
            bags += fit_pack(*job, _reporter(progress, pack, len(places), settings[1]))
        return bags
    progress(0.0, f"training {len(places)} bags")
    # The multiprocessing backend gives no result until it has them all.
    can_stream = joblib.parallel.get_active_backend()[0].supports_return_generator
    parallel = joblib.Parallel(
        n_workers, max_nbytes=None, return_as="generator" if can_stream else "list"
    )
    for trained in parallel(joblib.delayed(fit_pack)(*job) for job in jobs):
        bags += trained
        progress(len(bags) / len(places), f"bag {len(bags)} of {len(places)} is trained")
    return bags


def pack_size(sample: Sample, transformer: Transformer) -> int:
    """How many bags train side by side, and stop together."""
    is_light = transformer.token_width and sample.values.size <= _MOST_CELLS_FOR_A_PACK
    return _PACK if is_light else 1


def fit_pack(
    sample: Sample,
    objective: Objective,
    places: Sequence[Place],
    settings: tuple[Transformer, Training],
    seed: int,
    device: torch.device,
    on_epoch: OnEpoch | None = None,
) -> list[Bag]:
    transformer, training = settings
    with threads(1), seeded(seed, device), torch.enable_grad():
        pupils: list[Pupil] = []
        for place in places:
            is_alike = pupils and place.split is pupils[-1].split
            rows = pupils[-1].rows if is_alike else _encoded(sample, objective, place, transformer)
            network = _network(rows, objective, place, transformer).to(device)
            pupils.append(Pupil(network, rows, place.split, place.beside))
        course = Course(pupils, objective, training)
        course.train(on_epoch)
        scores = judged = [pupil.network.score(pupil.rows) for pupil in pupils]
        if places[0].ends_on_all_rows:
            course.finish()
            scores = [pupil.network.score(pupil.rows) for pupil in pupils]
        return [
            Bag(x.network, x.split, *both) for x, *both in zip(pupils, scores, judged, strict=True)
        ]


def _network(
    rows: BinnedRows, objective: Objective, place: Place, transformer: Transformer
) -> Network:
    network = Network(rows.axes, objective.family.n_scores, transformer).float()
    train, step_size = place.split.train, _STEP_SIZES[place.number % len(_STEP_SIZES)]
    network.embeddings.calibrate(
        rows.take(train), objective.weight[train], transformer.encoding, step_size
    )
    if transformer.periodic and transformer.encoding != "standard":
        network.embeddings.draw_waves(_FREQUENCIES[place.number % len(_FREQUENCIES)])
    return network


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


def _reporter(
    progress: Progress, pack: Sequence[Place], n_bags: int, training: Training
) -> OnEpoch:
    first = pack[0].number
    name = f"bag {first + 1}" if len(pack) == 1 else f"bags {first + 1} to {first + len(pack)}"

    def on_epoch(epoch: int, loss: float) -> None:
        done = max(epoch / (epoch + _USUAL_EPOCHS), epoch / training.max_epochs)
        progress((first + done * len(pack)) / n_bags, f"{name} of {n_bags}, epoch {epoch}")

    return on_epoch


def _encoded(
    sample: Sample, objective: Objective, place: Place, transformer: Transformer
) -> BinnedRows:
    """All rows, on knots at quantiles and where a tree finds that the target changes."""
    # A tree on the held-out rows would make noise look real to early stopping.
    train, objective = sample.take(place.split.train), objective.take(place.split.train)
    covered = sample if place.ends_on_all_rows else train
    axes = add_tree_knots(
        quantile_axes(sample.features, covered.values, max(transformer.quantile_bins + 1, 2)),
        train.values,
        objective.residual(),
        train.target.weight,
        n_leaves=transformer.tree_bins,
        both_sides=transformer.quantile_bins > 0,
        design_effects=design_effects(objective, train),
    )
    has_steps = transformer.encoding == "thermometer"
    rows = bin_rows(sample.values, tuple(replace(axis, steps=has_steps) for axis in axes))
    # Batches gather whole rows.
    return BinnedRows(rows.axes, *map(np.ascontiguousarray, (rows.entry, rows.fraction)))
