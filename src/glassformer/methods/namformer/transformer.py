"""The transformer over a row's features, read out through a CLS token.

The layers take (tokens, rows, width). In that order the heads are views, and need no copy.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from glassformer.methods.namformer.settings import Activation, Transformer

_ACTIVATIONS = {
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "gelu": nn.GELU,
    "selu": nn.SELU,
    "tanh": nn.Tanh,
}


# Up to here plain products beat torch's fused attention on a CPU, and their memory is small.
_MAX_PLAIN_TOKENS = 64
_FLOATS_IN_A_REGISTER = 16


class Encoder(nn.Module):
    def __init__(self, settings: Transformer, n_features: int) -> None:
        super().__init__()
        self.cls = nn.Parameter(torch.randn(settings.width) * settings.width**-0.5)
        n_inputs = n_features * settings.width
        self.summary = nn.Linear(n_inputs, settings.width, bias=False) if settings.summary else None
        self.layers = nn.Sequential(
            *(_FullLayer(settings, is_first=k == 0) for k in range(settings.n_layers - 1))
        )
        self.last = _ClsLayer(settings, is_first=settings.n_layers == 1)
        # A norm would hide the size of the summary, which says how extreme the row is.
        self.norm = nn.Identity() if settings.summary else nn.LayerNorm(settings.width)

    def forward(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """From (rows, features, width): the CLS token, and its (rows, heads, tokens) attention."""
        cls = self.cls.expand(len(embeddings), -1)
        if self.summary is not None:
            cls = cls + self.summary(embeddings.flatten(1))
        tokens = torch.cat([cls[None], embeddings.transpose(0, 1)])
        cls, attention = self.last(self.layers(tokens))
        return self.norm(cls), attention


class _Layer(nn.Module):
    """Pre-norm, except that the first layer keeps the embeddings' scale."""

    def __init__(self, settings: Transformer, *, is_first: bool) -> None:
        super().__init__()
        width, hidden = settings.width, 3 * settings.width // 2
        self.n_heads, self.scale = settings.n_heads, (width // settings.n_heads) ** -0.5
        self.norm = nn.Identity() if is_first else nn.LayerNorm(width)
        self.query, self.merge = nn.Linear(width, width), nn.Linear(width, width)
        self.key, self.value = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.dropout = nn.Dropout(settings.attention_dropout)
        self.feedforward = nn.Sequential(
            nn.LayerNorm(width),
            hidden_layer(width, hidden, settings.activation, settings.feedforward_dropout),
            nn.Linear(hidden, width),
        )

    def _query(self, normed: Tensor) -> Tensor:
        weight, bias = self.query.weight * self.scale, self.query.bias * self.scale
        return functional.linear(normed, weight, bias)

    def _update(self, tokens: Tensor, mixed: Tensor) -> Tensor:
        tokens = tokens + self.merge(mixed)
        return tokens + self.feedforward(tokens)


class _FullLayer(_Layer):
    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm(tokens)
        query, key, value = (
            projected.unflatten(2, (self.n_heads, -1)).movedim(0, 2)
            for projected in (self._query(normed), self.key(normed), self.value(normed))
        )
        if len(tokens) <= _MAX_PLAIN_TOKENS:
            query, key, value = (heads.flatten(0, 1) for heads in (query, key, value))
            mixed = self.dropout(quick_softmax(query @ key.mT)) @ value
        else:
            mixed = functional.scaled_dot_product_attention(
                query, key, value, dropout_p=self.dropout.p * self.training, scale=1.0
            )
        return self._update(tokens, mixed.movedim(-2, 0).reshape(tokens.shape))


class _ClsLayer(_Layer):
    """The same layer, for the CLS token alone.

    With one query, the key and value projections can be applied once a row, not once a token.
    """

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        cls, normed = tokens[0], self.norm(tokens).transpose(0, 1)
        key, value = (x.weight.unflatten(0, (self.n_heads, -1)) for x in (self.key, self.value))
        query = self._query(self.norm(cls)).unflatten(1, (self.n_heads, -1))
        logits = torch.einsum("rhd,hdw->rhw", query, key).contiguous() @ normed.mT
        attention = quick_softmax(logits).contiguous()
        mixed = torch.einsum("rhw,hdw->rhd", self.dropout(attention) @ normed, value)
        return self._update(cls, mixed.flatten(1)), attention


def quick_softmax(logits: Tensor) -> Tensor:
    """Over the last axis. One too short to vectorise is first moved to the front."""
    if logits.shape[-1] >= _FLOATS_IN_A_REGISTER:
        return logits.softmax(dim=-1)
    return logits.movedim(-1, 0).softmax(dim=0).movedim(0, -1)


class _GatedLayer(nn.Module):
    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__()
        self.value, self.gate = nn.Linear(n_in, n_out), nn.Linear(n_in, n_out)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.value(inputs) * functional.gelu(self.gate(inputs))


def hidden_layer(n_in: int, n_out: int, activation: Activation, dropout: float) -> nn.Module:
    if activation == "geglu":
        return nn.Sequential(_GatedLayer(n_in, n_out), nn.Dropout(dropout))
    return nn.Sequential(nn.Linear(n_in, n_out), _ACTIVATIONS[activation](), nn.Dropout(dropout))
