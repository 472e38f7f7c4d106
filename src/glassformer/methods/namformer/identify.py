"""The two ways to get tables out of trained networks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import add_tree_knots, quantile_axes
from glassformer.data.grid.sample import Sample
from glassformer.families.empirical import design_effects
from glassformer.families.objective import Objective
from glassformer.gam.exact_values import exact_axes
from glassformer.gam.structure import Structure
from glassformer.methods.namformer.bags import Bag
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.projection import Projection, project, unexplained_share
from glassformer.model.tables import Main, Pair, Tables, across_classes

# The tables need not be as coarse, or as fine, as the network's own encoding.
_QUANTILE_KNOTS, _TREE_LEAVES = 41, 24


def by_projection(
    sample: Sample,
    objective: Objective,
    score: np.ndarray,
    structure: Structure,
    least_gain: float,
) -> Projection:
    """The best additive stand-in for the networks' score."""
    deviation = score - score.mean(axis=0)
    deviation /= np.abs(deviation).max() or 1.0
    effects = design_effects(objective, sample) * np.ones(len(sample.features))
    axes = add_tree_knots(
        quantile_axes(sample.features, sample.values, _QUANTILE_KNOTS, tails=True),
        sample.values,
        deviation,
        sample.target.weight,
        n_leaves=_TREE_LEAVES,
        design_effects=effects,
    )
    axes = structure.table_axes(axes)
    standard = (score - objective.intercept) / (objective.scale or 1.0)
    noises = objective.dispersion(standard, 1) * effects
    finer = exact_axes(axes, sample.values, objective, standard, noises, structure)
    rows = bin_rows(sample.values, [finer.get(j, axis) for j, axis in enumerate(axes)])
    return project(score, rows, sample.target, structure.pairs, least_gain)


def by_shape_heads(
    sample: Sample,
    score: np.ndarray,
    structure: Structure,
    bags: Sequence[Bag],
    scale: float,
) -> tuple[Tables, float]:
    """The mean of the bags' shape heads, and the share that they leave on held-out rows.

    As in the paper there are no pairs, unless a count or a list asks for them.
    """
    heads = [_heads(bag.network, scale) for bag in bags]
    mains = [_mean_main(group) for group in zip(*heads, strict=True)]
    rows, pairs = bin_rows(sample.values, [main.axis for main in mains]), cast(tuple[Pair, ...], ())
    if structure.pairs and structure.pairs != "auto":
        pairs = project(score, rows, sample.target, structure.pairs).tables.pairs
    intercept = np.average(score, axis=0, weights=sample.target.weight)
    centred = Tables.centred(intercept, [main.values for main in mains], rows, sample.target.weight)
    shares = [
        unexplained_share(
            scale * bag.held_out_score,
            Tables(intercept, own, pairs).score(sample.values[bag.split.held_out]),
            sample.target.weight[bag.split.held_out],
        )
        for bag, own in zip(bags, heads, strict=True)
    ]
    return Tables(intercept, centred.mains, pairs), float(np.mean(shares))


def _heads(network: Network, scale: float) -> tuple[Main, ...]:
    shapes = zip(network.axes, network.shapes(), strict=True)
    return tuple(Main(axis, scale * across_classes(shape)) for axis, shape in shapes)


def _mean_main(mains: Sequence[Main]) -> Main:
    """Exact, since its knots are those of all the mains together."""
    axis = replace(mains[0].axis, knots=np.unique(np.concatenate([m.axis.knots for m in mains])))
    return Main(axis, np.mean([main.on(axis) for main in mains], axis=0))
