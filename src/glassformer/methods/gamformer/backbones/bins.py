"""Bins as tokens: the backbone that ships.

Each round, the network reads the loss's gradient and curvature summed by bin, attends across a
feature's bins and then across features, and says how much of each atom every table may hold.
A Newton solve turns that into the tables.
"""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from glassformer.gam.fit import Gam
from glassformer.gam.terms.atoms import LOCALS, TRENDS
from glassformer.gam.terms.smooth import Smooth
from glassformer.methods.gamformer.backbones.base import Architecture, Backbone, Written
from glassformer.methods.gamformer.backbones.blocks import blocks_of
from glassformer.methods.gamformer.backbones.rounds import Standing, run_rounds
from glassformer.methods.gamformer.backbones.tokens import ENTRY_INPUTS, FEATURE_INPUTS, Tokeniser

_LOWEST, _HIGHEST = -16.0, 9.0
_GAIN = 3.0
_START = {"trend": -3.0, "step": -4.5, "bend": -4.0, "knot": -8.0, "level": -2.0}


class BinsBackbone(Backbone):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        width = architecture.width
        self.embed_entry = nn.Linear(ENTRY_INPUTS, width)
        self.embed_feature = nn.Linear(FEATURE_INPUTS, width)
        self.recall = nn.Linear(width, width, bias=False)
        self.across_bins = _Layer(architecture)
        self.across_features = nn.Sequential(
            *(_Layer(architecture) for _ in range(architecture.n_layers))
        )
        self.norm = nn.LayerNorm(width)
        self.feature_head = nn.Linear(width, len(TRENDS) + len(LOCALS) + 1)
        self.to_entries = nn.Linear(width, width)
        self.entry_head = nn.Sequential(
            nn.Linear(width, width), nn.GELU(), nn.Linear(width, len(LOCALS))
        )
        for layer in (self.recall, self.feature_head, self.entry_head[-1]):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)

    def n_knots(self, n_rows: int) -> int:
        return int(np.clip(1.15 * np.sqrt(n_rows), 8, self.architecture.n_bins))

    def silence_layers(self, first: int) -> None:
        """Make the layers across features, from this one on, add nothing to their input."""
        for layer in self.across_features[first:].modules():
            if isinstance(layer, _Layer):
                for parameter in (*layer.project_out.parameters(), *layer.narrow.parameters()):
                    nn.init.zeros_(parameter)

    def forward(self, gam: Gam) -> Written:
        blocks = blocks_of(cast(tuple[Smooth, ...], gam.terms))
        tokenise = Tokeniser(gam, blocks)
        masks = [self.tensor(_attention_mask(block.mass)) for block in blocks]
        is_knot = [self.tensor(block.is_knot) > 0 for block in blocks]
        memory = self.tensor(np.zeros(self.architecture.width))

        def choose(standing: Standing) -> list[Tensor]:
            nonlocal memory
            entries, features = tokenise(standing)
            tokens = self.embed_feature(self.tensor(features)) + self.recall(memory)
            states, memory = self._attend([self.tensor(e) for e in entries], tokens, masks)
            parts = zip(states, memory.split([len(s) for s in states]), is_knot, strict=True)
            return [self._log_variances(*part) for part in parts]

        return run_rounds(choose, gam, blocks, self.architecture.n_rounds)

    def _attend(
        self, entries: list[Tensor], features: Tensor, masks: list[Tensor]
    ) -> tuple[list[Tensor], Tensor]:
        """(features, entries, width) a block, and (all features, width)."""
        states = []
        for entry, feature, mask in zip(
            entries, features.split([len(e) for e in entries]), masks, strict=True
        ):
            tokens = functional.pad(self.embed_entry(entry), (0, 0, 1, 0)) + feature[:, None]
            states.append(self.across_bins(tokens, mask))
        summaries = torch.cat([state[:, 0] for state in states])
        return [s[:, 1:] for s in states], self.norm(self.across_features(summaries[None])[0])

    def _log_variances(self, entries: Tensor, features: Tensor, is_knot: Tensor) -> Tensor:
        """(features, atoms), bounded so that no weights can make a solve overflow."""
        trends, smooth, knot, level = (_GAIN * self.feature_head(features)).split(
            [len(TRENDS), 2, 1, 1], dim=1
        )
        local = _GAIN * self.entry_head(entries + self.to_entries(features)[:, None])
        by_kind = [
            trends + _START["trend"],
            local[..., 0] + (smooth[:, :1] + _START["step"]),
            local[..., 1] + (smooth[:, 1:] + _START["bend"]),
            local[..., 2] + torch.where(is_knot, knot + _START["knot"], level + _START["level"]),
        ]
        middle, reach = (_HIGHEST + _LOWEST) / 2, (_HIGHEST - _LOWEST) / 2
        return middle + reach * torch.tanh((torch.cat(by_kind, dim=1).float() - middle) / reach)


class _Layer(nn.Module):
    """A pre-norm transformer layer, with less overhead on tiny inputs than torch's own."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width, self.n_heads = architecture.width, architecture.n_heads
        self.project_in = nn.Linear(width, 3 * width)
        self.project_out = nn.Linear(width, width)
        self.widen = nn.Linear(width, architecture.feedforward)
        self.narrow = nn.Linear(architecture.feedforward, width)

    def forward(self, tokens: Tensor, mask: Tensor | None = None) -> Tensor:
        batch, length, width = tokens.shape
        projected = self.project_in(functional.layer_norm(tokens, (width,)))
        query, key, value = projected.view(batch, length, 3, self.n_heads, -1).permute(
            2, 0, 3, 1, 4
        )
        mixed = functional.scaled_dot_product_attention(query, key, value, mask)
        tokens = tokens + self.project_out(mixed.transpose(1, 2).reshape(tokens.shape))
        hidden = functional.relu(self.widen(functional.layer_norm(tokens, (width,))))
        return tokens + self.narrow(hidden)


def _attention_mask(mass: np.ndarray) -> np.ndarray:
    """Hides entries that hold no rows; the feature's own token comes first."""
    mask = np.zeros((len(mass), 1, 1, mass.shape[1] + 1))
    mask[:, 0, 0, 1:][mass == 0] = -np.inf
    return mask
