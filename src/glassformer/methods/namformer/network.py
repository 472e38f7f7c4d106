"""One NAMformer network: equation 2 of the paper."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import BinnedRows
from glassformer.methods.namformer.embeddings import Embeddings
from glassformer.methods.namformer.narrow import NarrowEncoder
from glassformer.methods.namformer.settings import Transformer, embedding_width
from glassformer.methods.namformer.transformer import Encoder, hidden_layer
from glassformer.model.tables import across_classes

# Small enough for a chunk's activations to stay in the processor's cache.
_CHUNK_CELLS, _ROW_BLOCK, _CHUNKS_AT_ONCE_ON_A_GPU = 8192, 64, 32
_CHUNKS_AT_ONCE_UNFILLED = 4  # where no chunk is filled, a large one costs a few rows nothing
# A narrower network spends its time launching kernels, so bfloat16 could not speed it up.
_LEAST_WIDTH_FOR_BFLOAT16 = 128


class Network(nn.Module):
    """bias + a shape head on each feature's embedding + a head on the CLS token

    All heads start at zero, so training starts from the intercept-only model.
    """

    def __init__(self, axes: Sequence[Axis], n_scores: int, settings: Transformer) -> None:
        super().__init__()
        self.axes, self.width = tuple(axes), settings.width
        self.embeddings = Embeddings(axes, embedding_width(settings), settings.periodic)
        self.encoder = (NarrowEncoder if settings.token_width else Encoder)(settings, len(axes))
        sizes = [settings.width, *settings.head_layers]
        hidden = [
            hidden_layer(*n, settings.activation, settings.head_dropout) for n in pairwise(sizes)
        ]
        self.head = nn.Sequential(*(hidden or [nn.Dropout(settings.head_dropout)]))
        self.output = nn.Parameter(torch.zeros(sizes[-1], n_scores))
        self.shape_heads = nn.Parameter(torch.zeros(len(axes), embedding_width(settings), n_scores))
        self.bias = nn.Parameter(torch.zeros(n_scores))

    def forward(self, entry: Tensor, fraction: Tensor, feature_dropout: float = 0.0) -> Tensor:
        """(rows, scores), from the (rows, features) parts of binned rows."""
        embeddings = self.embeddings(entry, fraction)
        with _mixed_precision(embeddings.device, self.width, self.training):
            cls = self.encoder(embeddings)[0]
        context = self.head(cls.to(embeddings.dtype)) @ self.output
        if feature_dropout:
            terms = context.new_ones(*entry.shape[:-1], entry.shape[-1] + 1, 1)
            kept = functional.dropout(terms, feature_dropout)
            embeddings, context = embeddings * kept[..., 1:, :], context * kept[..., 0, :]
        score = self.bias + embeddings.flatten(-2) @ self.shape_heads.flatten(-3, -2) + context
        return score - score.mean(dim=-1, keepdim=True) if score.shape[-1] > 1 else score

    def score(self, rows: BinnedRows, *, steady: bool = True) -> np.ndarray:
        # `forward` centres the classes in float32, which leaves a little over.
        return across_classes(self._in_chunks(self, rows, steady))

    def attention(self, rows: BinnedRows) -> np.ndarray:
        """(rows, features): the last layer's attention from CLS, averaged over its heads."""

        def to_features(entry: Tensor, fraction: Tensor) -> Tensor:
            attention = self.encoder(self.embeddings(entry, fraction))[1].mean(dim=1)
            attention = attention[:, -len(self.axes) :]
            return attention / attention.sum(dim=1, keepdim=True)

        return self._in_chunks(to_features, rows, steady=True)

    @torch.no_grad()
    def shapes(self) -> list[np.ndarray]:
        """Each shape head's (entries, scores) output."""
        tables = self.embeddings.table().split([axis.size for axis in self.axes])
        pairs = zip(tables, self.shape_heads, strict=True)
        return [(table @ head).cpu().double().numpy() for table, head in pairs]

    def inputs(self, rows: BinnedRows) -> tuple[Tensor, Tensor]:
        entry, fraction = (
            torch.from_numpy(np.ascontiguousarray(x)) for x in (rows.entry, rows.fraction)
        )
        return entry.to(self.bias.device), fraction.to(self.bias)

    @torch.no_grad()
    def _in_chunks(
        self, compute: Callable[[Tensor, Tensor], Tensor], rows: BinnedRows, steady: bool
    ) -> np.ndarray:
        """With `steady`, every chunk is filled to one size.

        Rounding depends on a tensor's shape, so a row's result then does not depend on how many
        rows come with it, or on its place among them.
        """
        size = int(np.clip(_CHUNK_CELLS // len(self.axes) // _ROW_BLOCK, 1, 8)) * _ROW_BLOCK
        on_a_cpu = 1 if steady else _CHUNKS_AT_ONCE_UNFILLED
        size *= on_a_cpu if self.bias.device.type == "cpu" else _CHUNKS_AT_ONCE_ON_A_GPU
        results = []
        for start in range(0, len(rows), size):
            chosen = np.arange(start, start + size)
            chosen = chosen.clip(max=len(rows) - 1) if steady else chosen[chosen < len(rows)]
            results.append(compute(*self.inputs(rows.take(chosen))))
        return torch.cat(results)[: len(rows)].cpu().double().numpy()


def _mixed_precision(device: torch.device, width: int, is_training: bool) -> AbstractContextManager:
    pays = is_training and device.type == "cuda" and width >= _LEAST_WIDTH_FOR_BFLOAT16
    if pays and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.autocast("cuda", torch.bfloat16)
    return nullcontext()
