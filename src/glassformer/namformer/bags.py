"""Fitting the networks, each with its own held-out rows, knots and step size."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from glassformer.compute import seeded
from glassformer.data.axes import Axis
from glassformer.data.binning import bin_rows
from glassformer.data.knots import add_tree_knots, quantile_axes
from glassformer.data.sample import Sample
from glassformer.data.splits import Split
from glassformer.families.objective import Objective
from glassformer.namformer.network import Network
from glassformer.namformer.settings import Training, Transformer
from glassformer.namformer.training import train
from glassformer.progress import Report

# Small steps suit smooth effects and large ones suit jumps, so the bags take turns.
_STEP_SIZES = (0.1, 0.3, 0.03)


def fit_bags(
    sample: Sample,
    objective: Objective,
    splits: Sequence[Split],
    settings: tuple[Transformer, Training],
    rng: np.random.Generator,
    device: torch.device,
    report: Report,
) -> tuple[Network, ...]:
    shape, training = settings
    residual = objective.residual()
    bags = []
    for k, split in enumerate(splits):

        def report_bag(done: float, status: str, k: int = k) -> None:
            report((k + done) / len(splits), f"bag {k + 1} of {len(splits)}, {status}")

        # Knots from held-out rows would make noise look real to early stopping.
        axes = _encoding_axes(sample.take(split.train), residual[split.train], shape)
        rows = bin_rows(sample.values, axes)
        with seeded(int(rng.integers(2**63)), device), torch.enable_grad():
            network = Network(axes, objective.family.n_scores, shape).float()
            step_size = _STEP_SIZES[k % len(_STEP_SIZES)]
            weight = objective.weight[split.train]
            network.embeddings.calibrate(rows.take(split.train), weight, shape.encoding, step_size)
            bags.append(train(network.to(device), rows, objective, split, training, report_bag))
    return tuple(bag.double() for bag in bags)


def _encoding_axes(sample: Sample, target: np.ndarray, shape: Transformer) -> tuple[Axis, ...]:
    """Knots at quantiles, and where a tree finds that the (rows, scores) target changes."""
    axes = add_tree_knots(
        quantile_axes(sample.features, sample.values, max(shape.quantile_bins + 1, 2)),
        sample.values,
        target,
        sample.weight,
        n_leaves=shape.tree_bins,
        both_sides=shape.quantile_bins > 0,
    )
    return tuple(replace(axis, steps=shape.encoding == "thermometer") for axis in axes)
