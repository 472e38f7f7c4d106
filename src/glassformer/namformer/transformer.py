"""The transformer over a row's features, read out through a CLS token."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from glassformer.namformer.settings import Activation, Transformer

_ACTIVATIONS = {
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "gelu": nn.GELU,
    "selu": nn.SELU,
    "tanh": nn.Tanh,
}


# Up to here plain products beat torch's fused attention on a CPU, and their memory is small.
_MAX_PLAIN_TOKENS = 64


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
        tokens = torch.cat([cls[:, None], embeddings], dim=1)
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

    def _update(self, tokens: Tensor, mixed: Tensor) -> Tensor:
        tokens = tokens + self.merge(mixed)
        return tokens + self.feedforward(tokens)


class _FullLayer(_Layer):
    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm(tokens)
        query, key, value = (
            project(normed).unflatten(2, (self.n_heads, -1)).transpose(1, 2).contiguous()
            for project in (self.query, self.key, self.value)
        )
        if tokens.shape[1] <= _MAX_PLAIN_TOKENS:
            mixed = self.dropout(((query * self.scale) @ key.mT).softmax(dim=-1)) @ value
        else:
            dropout = self.dropout.p * self.training
            mixed = functional.scaled_dot_product_attention(query, key, value, dropout_p=dropout)
        return self._update(tokens, mixed.transpose(1, 2).flatten(2))


class _ClsLayer(_Layer):
    """The same layer, for the CLS token alone.

    With one query, the key and value projections can be applied once a row, not once a token.
    """

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        normed = self.norm(tokens)
        key, value = (x.weight.unflatten(0, (self.n_heads, -1)) for x in (self.key, self.value))
        query = (self.query(normed[:, 0]) * self.scale).unflatten(1, (self.n_heads, -1))
        attention = (torch.einsum("rhd,hdw->rhw", query, key).contiguous() @ normed.mT).softmax(
            dim=-1
        )
        mixed = torch.einsum("rhw,hdw->rhd", self.dropout(attention) @ normed, value)
        return self._update(tokens[:, 0], mixed.flatten(1)), attention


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
