"""The two ways to get tables out of trained networks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glassformer.additive.projection import project, unexplained_share
from glassformer.additive.terms import Main, Tables
from glassformer.data.axes import Axis
from glassformer.data.binning import bin_rows
from glassformer.data.knots import add_tree_knots, quantile_axes
from glassformer.data.sample import Sample
from glassformer.data.splits import Split
from glassformer.namformer.ensemble import Ensemble
from glassformer.namformer.network import Network

# The tables need not be as coarse, or as fine, as the network's own encoding.
_QUANTILE_KNOTS, _TREE_LEAVES = 41, 24


def by_projection(sample: Sample, score: np.ndarray, split: Split) -> tuple[Tables, float]:
    """The best additive stand-in for the networks' score, and the share that it leaves."""
    deviation = score[split.train] - score.mean(axis=0)
    deviation /= np.abs(deviation).max() or 1.0
    axes = add_tree_knots(
        quantile_axes(sample.features, sample.values, _QUANTILE_KNOTS),
        sample.values[split.train],
        deviation,
        sample.weight[split.train],
        n_leaves=_TREE_LEAVES,
    )
    return project(score, bin_rows(sample.values, axes), sample.weight, split)


def by_shape_heads(
    sample: Sample, score: np.ndarray, ensemble: Ensemble, splits: Sequence[Split]
) -> tuple[Tables, float]:
    """The mean of the bags' shape heads, and the share that they leave on held-out rows."""
    mains = [_mean_main(group) for group in zip(*map(_heads, ensemble.bags), strict=True)]
    rows = bin_rows(sample.values, [main.axis for main in mains])
    shapes = [ensemble.scale * main.values for main in mains]
    tables = Tables.centred(ensemble.intercept, shapes, rows, sample.weight)
    tables = replace(tables, intercept=np.average(score, axis=0, weights=sample.weight))
    shares = [
        _share_beyond_heads(bag, sample.take(split.held_out))
        for bag, split in zip(ensemble.bags, splits, strict=True)
    ]
    return tables, float(np.mean(shares)) if ensemble.scale else 0.0


def _heads(bag: Network) -> tuple[Main, ...]:
    return tuple(Main(*pair) for pair in zip(bag.axes, bag.shapes(), strict=True))


def _share_beyond_heads(bag: Network, sample: Sample) -> float:
    score = bag.score(bin_rows(sample.values, bag.axes))
    heads = Tables(np.zeros(score.shape[1]), _heads(bag)).score(sample.values)
    if score.shape[1] > 1:
        heads -= heads.mean(axis=1, keepdims=True)
    return unexplained_share(score, heads, sample.weight)


def _mean_main(mains: Sequence[Main]) -> Main:
    """Exact, since its knots are those of all the mains together."""
    axis = replace(mains[0].axis, knots=np.unique(np.concatenate([m.axis.knots for m in mains])))
    return Main(axis, np.mean([_on_finer_axis(main, axis) for main in mains], axis=0))


def _on_finer_axis(main: Main, axis: Axis) -> np.ndarray:
    if not len(axis.knots):
        return main.values
    return np.vstack([main.at(axis.knots), main.values[main.axis.n_ordinary :]])
