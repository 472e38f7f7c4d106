"""The paper's way to get tables out of trained networks: their shape heads."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.sample import Sample
from glassformer.gam.structure import Structure
from glassformer.methods.namformer.bags import Bag
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.projection import pairs_of, unexplained_share
from glassformer.model.tables import Main, Pair, Tables, across_classes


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
        pairs = pairs_of(score, rows, sample.target, structure.pairs)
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
