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


class Encoder(nn.Module):
    def __init__(self, settings: Transformer) -> None:
        super().__init__()
        self.cls = nn.Parameter(torch.randn(settings.width) * settings.width**-0.5)
        self.layers = nn.ModuleList(
            _Layer(settings, is_first=k == 0, is_last=k == settings.n_layers - 1)
            for k in range(settings.n_layers)
        )
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """From (rows, features, width): the CLS token, and its last attention to each token."""
        tokens = torch.cat([self.cls.expand(len(embeddings), 1, -1), embeddings], dim=1)
        for layer in self.layers:
            tokens, attention = layer(tokens)
        return self.norm(tokens[:, 0]), attention


class _Layer(nn.Module):
    """Pre-norm. The last layer needs only the CLS query; the first keeps the inputs' scale."""

    def __init__(self, settings: Transformer, *, is_first: bool, is_last: bool) -> None:
        super().__init__()
        width = settings.width
        self.is_last, self.n_heads = is_last, settings.n_heads
        self.attention_dropout = settings.attention_dropout
        self.norm = nn.Identity() if is_first else nn.LayerNorm(width)
        self.query, self.key, self.value, self.merge = (nn.Linear(width, width) for _ in range(4))
        self.feedforward = nn.Sequential(
            nn.LayerNorm(width),
            hidden_layer(width, 3 * width // 2, settings.activation, settings.feedforward_dropout),
            nn.Linear(3 * width // 2, width),
        )

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor | None]:
        normed, attention = self.norm(tokens), None
        key, value = self._by_head(self.key(normed)), self._by_head(self.value(normed))
        dropout = self.attention_dropout if self.training else 0.0
        if self.is_last:
            tokens, query = tokens[:, :1], self._by_head(self.query(normed[:, :1]))
            attention = ((query * key.shape[-1] ** -0.5) @ key.transpose(2, 3)).softmax(dim=-1)
            mixed = functional.dropout(attention, dropout) @ value
        else:
            query = self._by_head(self.query(normed))
            mixed = functional.scaled_dot_product_attention(query, key, value, dropout_p=dropout)
        tokens = tokens + self.merge(mixed.transpose(1, 2).flatten(2))
        return tokens + self.feedforward(tokens), attention

    def _by_head(self, tokens: Tensor) -> Tensor:
        return tokens.unflatten(2, (self.n_heads, -1)).transpose(1, 2)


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
