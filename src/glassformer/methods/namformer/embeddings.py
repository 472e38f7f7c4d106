"""The uncontextualised embeddings: one vector for each cell, from that cell alone."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import BinnedRows
from glassformer.methods.namformer.interpolation import interpolate
from glassformer.methods.namformer.settings import Encoding

_USUAL_KNOTS = 64
# Quantiles resolve a crowded range, and values keep a long tail apart, so a position mixes them.
_SHARE_OF_VALUE = 0.3
_SOFT_LIMIT, _HARD_LIMIT = 6.0, 8.0  # In standard deviations.


class Embeddings(nn.Module):
    """A table with a vector for every entry of every feature.

    A linear layer on the piecewise-linear or thermometer code is a running sum of that layer's
    rows, read at one knot or between two. So the wide code is never built. A plain linear
    embedding of the value's position is added, and the running sum starts at zero and moves in
    small steps, so that shapes start smooth. With `periodic`, each channel also gets a wave in the
    position, whose height is learnt.
    """

    share: Tensor
    position: Tensor
    step_size: Tensor
    feature: Tensor
    anchor: Tensor
    same: Tensor
    is_knot: Tensor
    starts: Tensor
    waves: Tensor

    def __init__(self, axes: Sequence[Axis], width: int, periodic: bool = False) -> None:
        super().__init__()
        sizes = np.array([axis.size for axis in axes])
        starts, feature = sizes.cumsum() - sizes, np.arange(len(axes)).repeat(sizes)
        n_knots = np.array([len(axis.knots) for axis in axes])
        is_knot = np.arange(len(feature)) < (starts + n_knots)[feature]
        # Sums run outward from the middle knot, so that both tails are equally free.
        anchor = np.where(is_knot, (starts + n_knots // 2)[feature], np.arange(len(feature)))
        layout = {"starts": starts, "feature": feature, "anchor": anchor, "is_knot": is_knot}
        # The last knot of a cycle is its first one again.
        layout["same"], cycles = np.arange(len(feature)), [axis.ends_meet for axis in axes]
        layout["same"][(starts + n_knots - 1)[cycles]] = starts[cycles]
        self._has_cycles = any(cycles)
        for name, array in layout.items():
            self.register_buffer(name, torch.from_numpy(array), persistent=False)
        for name in ("share", "position", "step_size"):
            self.register_buffer(name, torch.zeros(len(feature), 1))
        spread = width**-0.5
        self.bias = nn.Parameter(torch.empty(len(axes), width).uniform_(-spread, spread))
        self.slope = nn.Parameter(torch.empty(len(axes), width).uniform_(-spread, spread))
        self.own = nn.Parameter(torch.zeros(len(feature), width))
        self.height = nn.Parameter(torch.full_like(self.bias, spread / 2)) if periodic else None
        if periodic:
            self.register_buffer("waves", torch.zeros(len(feature), width))

    def calibrate(
        self, rows: BinnedRows, weight: np.ndarray, encoding: Encoding, step_size: float
    ) -> None:
        """Take each entry's share of the rows, and each knot's position, from the training rows."""
        shares = self.count(rows, weight)
        positions = [_positions(*pair, encoding) for pair in zip(rows.axes, shares, strict=True)]
        self.position[:, 0] = torch.from_numpy(np.concatenate(positions))
        # A sum over fewer knots needs larger steps to move as far.
        n_knots = np.array([len(axis.knots) for axis in rows.axes]).clip(1, _USUAL_KNOTS)
        steps = (step_size * np.sqrt(_USUAL_KNOTS / n_knots)).clip(max=1) * (encoding != "standard")
        self.step_size[:, 0] = torch.where(self.is_knot, torch.from_numpy(steps)[self.feature], 1.0)
        with torch.no_grad():
            # A rare level starts near the mean, since few rows will move it.
            self.own.uniform_(-1, 1).mul_(self.own.shape[1] ** -0.5 * self.share.sqrt())
            self.own[self.is_knot] = 0

    def count(self, rows: BinnedRows, weight: np.ndarray) -> list[np.ndarray]:
        """Note each entry's share of these rows."""
        weight = weight / weight.sum()
        shares = [rows.totals(feature, weight) for feature in range(len(rows.axes))]
        self.share[:, 0] = torch.from_numpy(np.concatenate(shares))
        return shares

    def draw_waves(self, frequency: float) -> None:
        """After `calibrate`. The usual frequency is in radians a standard deviation."""
        frequencies = frequency * torch.randn_like(self.bias)[self.feature]
        phases = 2 * torch.pi * torch.rand_like(self.bias)[self.feature]
        waves = (frequencies * self.position + phases).sin() - phases.sin()
        self.waves.copy_(waves * self.is_knot[:, None])

    def table(self) -> Tensor:
        """(entries, width). An entry that no training row reached gets the feature's mean."""
        table, is_reached = self._learnt(), self.is_knot[:, None] | (self.share > 0)
        mean = torch.zeros_like(self.bias).index_add(0, self.feature, self.share * table)
        return self._finished(torch.where(is_reached, table, mean.index_select(0, self.feature)))

    def _learnt(self) -> Tensor:
        bends = self.step_size * self.is_knot[:, None]
        running = (self.own * bends).cumsum(dim=0)
        table = running - running.index_select(0, self.anchor)
        table = table.addcmul(self.own, self.step_size - bends)
        table = table.addcmul(self.position, self.slope.index_select(0, self.feature))
        if self.height is None:
            return table
        return table.addcmul(self.waves, self.height.index_select(0, self.feature))

    def _finished(self, table: Tensor) -> Tensor:
        table = table.index_select(0, self.same) if self._has_cycles else table
        return table + self.bias.index_select(0, self.feature)

    def forward(self, entry: Tensor, fraction: Tensor) -> Tensor:
        """Two (rows, features) tensors to (rows, features, width)."""
        is_learning = self.training and torch.is_grad_enabled()
        table = self._finished(self._learnt()) if is_learning else self.table()
        index, fraction = (entry + self.starts).flatten(), fraction.flatten()
        return interpolate(table, index, fraction).view(*entry.shape, -1)


def _positions(axis: Axis, share: np.ndarray, encoding: Encoding) -> np.ndarray:
    """Each knot's place on a standardised scale; zero for the other entries."""
    positions, n_knots = np.zeros(axis.size), len(axis.knots)
    reached = axis.knots[share[:n_knots] > 0]
    if len(reached) > 1:
        # Held-out rows beyond the training rows are treated as a fitted model treats new ones.
        knots, weight = axis.knots.clip(reached[0], reached[-1]), share[:n_knots] + 1e-12
        value = _standardise(knots / np.abs(knots).max(), weight)
        positions[:n_knots] = value if encoding == "standard" else _towards_quantile(value, weight)
    return positions


def _towards_quantile(value: np.ndarray, weight: np.ndarray) -> np.ndarray:
    quantile = _standardise(weight.cumsum() - weight / 2, weight).clip(-4, 4)
    tamed = _standardise(value / np.hypot(1, value / _SOFT_LIMIT), weight)
    mixed = quantile + _SHARE_OF_VALUE * (tamed - quantile)
    return _standardise(mixed, weight).clip(-_HARD_LIMIT, _HARD_LIMIT)


def _standardise(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    centred = values - np.average(values, weights=weight)
    return centred / np.sqrt(np.average(centred**2, weights=weight))
