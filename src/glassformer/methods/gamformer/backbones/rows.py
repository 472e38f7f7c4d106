"""Rows as tokens: the published network.

It departs from the paper to serve every family. Each class is set against the rest, so there may
be any number of them. A row's label is its standardised residual at the intercept-only fit.
Missing values have a bin of their own.
"""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from glassformer.common.errors import InputError
from glassformer.data.grid.axes import Axis
from glassformer.families.objective import Objective
from glassformer.gam.fit import Gam
from glassformer.gam.mains import guided
from glassformer.methods.gamformer.backbones.base import (
    Architecture,
    Backbone,
    Written,
    require_finite,
)

MAX_ROWS = 10_000


class RowsBackbone(Backbone):
    takes_any_knots = False

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        width, n_slots = architecture.width, architecture.n_bins + 1
        # An embedding is the paper's linear layer on one-hot bins. Neighbours start alike.
        self.embed_cell = nn.Embedding.from_pretrained(_waves(n_slots, width), freeze=False)
        self.embed_label = nn.Linear(1, width)
        self.across_features = nn.ModuleList(_layers(architecture))
        self.across_rows = nn.ModuleList(_layers(architecture))
        self.decode = nn.Sequential(
            nn.Linear(width, architecture.feedforward),
            nn.GELU(),
            nn.Linear(architecture.feedforward, n_slots, bias=False),
        )

    def train(self, mode: bool = True) -> Self:
        """The layers stay in training mode, which without dropout gives the same numbers.

        Otherwise torch takes its fast path, which holds a rows-by-rows matrix for every feature
        and head: 16 GB for 10,000 rows, 10 features and 4 heads.
        """
        return super().train(True)

    def n_knots(self, n_rows: int) -> int:
        return self.architecture.n_bins

    def forward(self, gam: Gam) -> Written:
        """The tables that it writes are the engine's prior means."""
        if len(gam.rows) > MAX_ROWS:
            raise InputError(
                f"A checkpoint with rows as tokens takes at most {MAX_ROWS:,} rows, not "
                f"{len(gam.rows):,}. The shipped weights have no such limit."
            )
        objective, slots = gam.objective, [self._slots(term.axes[0]) for term in gam.terms]
        places = (term.placing.arrays for term in gam.terms)
        nearest = [
            own[entry + (fraction > 0.5)]
            for own, (entry, fraction) in zip(slots, places, strict=True)
        ]
        cells = self.embed_cell(self.tensor(np.column_stack(nearest)).long())
        weight = self.tensor(objective.weight)
        labels = self.tensor(_labels(objective)).T
        tables = torch.stack([self._contrast(cells, label, weight) for label in labels], dim=2)
        if len(labels) == 1:
            # One score has two sides, and which of them is called positive must not matter.
            tables = tables - self._contrast(cells, -labels[0], weight)[..., None]
        draft = self._as_coefficients(tables.float(), gam, slots)
        require_finite(written := draft.detach().cpu().double().numpy())
        guides = [written[span] for span in gam.design.spans]
        terms = [guided(*each, gam.hessian.total) for each in zip(gam.terms, guides, strict=True)]
        return Written(gam.at(terms, guides), [draft])

    def _contrast(self, cells: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        """(features, slots) values for the rows whose label is positive."""
        tokens = cells + self.embed_label(label[:, None, None])
        for features, rows in zip(self.across_features, self.across_rows, strict=True):
            tokens = rows(features(tokens).transpose(0, 1)).transpose(0, 1)
        membership = weight * label.clamp(min=0)
        return self.decode(
            torch.einsum("r,rfw->fw", membership / (membership.sum() + 1e-9), tokens)
        )

    def _slots(self, axis: Axis) -> np.ndarray:
        """Each entry's bin: they spread evenly over the bins, with one more for missing."""
        n_bins, entries = self.architecture.n_bins, np.arange(axis.size)
        spread = (entries + 0.5) * n_bins / max(axis.n_ordinary, 1)
        return np.where(entries < axis.n_ordinary, spread, n_bins).astype(int)

    def _as_coefficients(self, tables: Tensor, gam: Gam, slots: list[np.ndarray]) -> Tensor:
        """Tables with mean zero, so that the intercept-only fit supplies the intercept."""
        parts = []
        for term, table, own in zip(gam.terms, tables, slots, strict=True):
            share = self.tensor(term.mass / term.mass.sum())[:, None]
            parts.append((table[own] - (share * table[own]).sum(0)) * (share > 0))
        return torch.cat([*parts, tables.new_zeros(1, tables.shape[2])])


def _labels(objective: Objective) -> np.ndarray:
    residual = objective.residual()
    spread = np.sqrt(np.average(residual**2, axis=0, weights=objective.weight))
    return (residual / (spread + 1e-12)).clip(-5, 5)


def _layers(architecture: Architecture) -> list[nn.Module]:
    """Post-norm layers that start as the identity."""
    layers: list[nn.Module] = []
    for _ in range(architecture.n_layers):
        layer = nn.TransformerEncoderLayer(
            architecture.width,
            architecture.n_heads,
            architecture.feedforward,
            dropout=0.0,
            activation="gelu",
            batch_first=True,
        )
        for projection in (layer.self_attn.out_proj, layer.linear2):
            nn.init.zeros_(projection.weight)
            nn.init.zeros_(projection.bias)
        layers.append(layer)
    return layers


def _waves(n_slots: int, width: int) -> Tensor:
    position = torch.linspace(-1, 1, n_slots)[:, None]
    return torch.sin(2 * position * torch.randn(width) + 2 * torch.pi * torch.rand(width))
