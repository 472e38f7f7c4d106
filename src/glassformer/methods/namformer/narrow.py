"""The encoder for narrow tokens: only the CLS token passes through its layers."""

import torch
from torch import Tensor, nn

from glassformer.methods.namformer.settings import Transformer, embedding_width
from glassformer.methods.namformer.transformer import hidden_layer, quick_softmax

# With fewer numbers in a row's tokens, a matrix product for each row is slow.
_FEWEST_FOR_PRODUCTS = 170


class NarrowEncoder(nn.Module):
    """Its cost grows with the number of features, and not with the square of it.

    It counts dimensions from the end, so that a `pack` can put one more in front.
    """

    def __init__(self, settings: Transformer, n_features: int) -> None:
        super().__init__()
        width, n_inputs = settings.width, n_features * embedding_width(settings)
        self.cls = nn.Parameter(torch.zeros(width))
        self.summary = nn.Linear(n_inputs, width, bias=False) if settings.summary else None
        self.blocks = nn.ModuleList(_feedforward(settings) for _ in range(settings.n_layers))
        self.reader = Reader(settings)

    def forward(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """From (rows, features, token width): CLS, and its (rows, heads, features) attention."""
        cls = self.cls.expand(*embeddings.shape[:-2], -1)
        if self.summary is not None:
            cls = cls + self.summary(embeddings.flatten(-2))
        *blocks, last = self.blocks
        for block in blocks:
            cls = cls + block(cls)
        found, attention = self.reader(cls, embeddings)
        cls = cls + found
        return cls + last(cls), attention


class Reader(nn.Module):
    """Attention from CLS. With one query, the tokens can be their own keys and values."""

    def __init__(self, settings: Transformer) -> None:
        super().__init__()
        self.n_heads, n_asked = settings.n_heads, settings.n_heads * embedding_width(settings)
        self.query = nn.Linear(settings.width, n_asked)
        self.merge = nn.Linear(n_asked, settings.width, bias=False)
        self.dropout = nn.Dropout(settings.attention_dropout)

    def forward(self, cls: Tensor, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        query = self.query(cls).unflatten(-1, (self.n_heads, -1))
        if self.training and embeddings.shape[-2] * embeddings.shape[-1] < _FEWEST_FOR_PRODUCTS:
            found, attention = self._across_rows(query, embeddings)
        else:
            attention = quick_softmax(query @ embeddings.mT).contiguous()
            found = self.dropout(attention) @ embeddings
        return self.merge(found.flatten(-2)), attention

    def _across_rows(self, query: Tensor, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """The same sums with the rows last, where they vectorise."""
        asked, tokens = (x.movedim((-2, -1), (0, 1)).contiguous() for x in (query, embeddings))
        attention = (tokens[:, None] * asked).sum(dim=2).softmax(dim=0)
        found = (self.dropout(attention)[:, :, None] * tokens[:, None]).sum(dim=0)
        found = found.flatten().view_as(found)  # so that its gradient, too, has the rows last
        return found.movedim((0, 1), (-2, -1)), attention.movedim((0, 1), (-1, -2))


def _feedforward(settings: Transformer) -> nn.Module:
    width = settings.width
    hidden = hidden_layer(width, width, settings.activation, settings.feedforward_dropout)
    return nn.Sequential(
        nn.LayerNorm(width, elementwise_affine=False), hidden, nn.Linear(width, width)
    )
