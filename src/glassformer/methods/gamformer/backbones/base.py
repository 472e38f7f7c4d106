"""The interface that both backbones share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np
import torch
from torch import nn

from glassformer.common.errors import InputError
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample
from glassformer.gam.fit import Gam

_LARGEST = {
    "width": 512,
    "n_layers": 12,
    "n_heads": 16,
    "feedforward": 2048,
    "n_bins": 256,
    "n_rounds": 8,
}


@dataclass(frozen=True)
class Architecture:
    """Everything needed to rebuild a backbone, apart from its weights."""

    tokens: Literal["bins", "rows"]
    width: int
    n_layers: int
    n_heads: int
    feedforward: int
    n_bins: int
    """The most knots that a feature gets at even quantiles."""
    n_rounds: int = 1

    def __post_init__(self) -> None:
        for name, most in _LARGEST.items():
            value = getattr(self, name)
            if not isinstance(value, int) or not 1 <= value <= most:
                raise ValueError(f"{name} must be from 1 to {most}, not {value!r}")
        if self.width % self.n_heads:
            raise ValueError(f"width {self.width} does not divide into {self.n_heads} heads")


class Written(NamedTuple):
    gam: Gam
    """With the priors that the network wrote, and solved for."""
    drafts: list[torch.Tensor]
    """The coefficients after each round, for pretraining to judge."""


class Backbone(nn.Module, ABC):
    takes_any_knots: ClassVar[bool] = True
    """Whether a feature may have more than `n_knots`: in thin tails, and at exact values."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture

    @abstractmethod
    def n_knots(self, n_rows: int) -> int:
        """How many knots a numeric feature should have."""

    def axes(self, sample: Sample) -> tuple[Axis, ...]:
        n_knots = self.n_knots(len(sample))
        return quantile_axes(sample.features, sample.values, n_knots, tails=self.takes_any_knots)

    @abstractmethod
    def forward(self, gam: Gam) -> Written:
        """From a GAM of mains."""

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        device = next(self.parameters()).device
        return torch.as_tensor(array, dtype=torch.float32, device=device)


def require_finite(*outputs: np.ndarray) -> None:
    if not all(np.isfinite(output).all() for output in outputs):
        raise InputError("The checkpoint's network gave numbers that are not finite on these rows.")
