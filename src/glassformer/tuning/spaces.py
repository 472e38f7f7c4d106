"""The settings that a search may change, and their ranges."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple

from glassformer.methods.namformer.settings import WIDE_TOKENS, Training, Transformer

SpaceName = Literal["default", "paper"]
Settings = tuple[Transformer, Training]
Changes = dict[str, Any]
"""Values for some fields of `Transformer` and `Training`, which share no field's name."""


class Range(NamedTuple):
    low: float
    high: float
    log: bool = False


@dataclass(frozen=True)
class Space:
    """Each of `searched` is a range or a list of choices. `fixed` holds in every trial."""

    searched: Mapping[str, Range | list[Any]]
    fixed: Changes = field(default_factory=dict)
    starts_with_own: bool = False

    def for_heads(self, n_heads: int) -> "Space":
        """With the widths that so many heads can share, unless the heads are searched too."""
        if "n_heads" in self.searched:
            return self
        widths = [width for width in self.searched["width"] if width % n_heads == 0]
        space = replace(self, searched={**self.searched, "width": widths})
        return space if widths else space.without("width")

    def without(self, name: str) -> "Space":
        return replace(self, searched={k: v for k, v in self.searched.items() if k != name})


_DEFAULT = Space(
    searched={
        "width": [32, 48, 64],
        "token_width": [4, 8, 16],
        "n_layers": [1, 2, 3],
        "periodic": [True, False],
        "feedforward_dropout": [0.0, 0.15, 0.3],
        "tree_bins": [0, 8, 24],
        "learning_rate": Range(2e-3, 1.5e-2, log=True),
        "weight_decay": Range(0.02, 0.5, log=True),
        "decay_patience": [3, 5],
    },
    starts_with_own=True,
)

_PAPER = Space(
    searched={
        "width": [16, 32, 64, 128, 256],
        "n_heads": [1, 2, 4, 8],
        "n_layers": [1, 2, 3, 4, 5, 6, 7, 8],
        "learning_rate": Range(1e-5, 1e-3, log=True),
        "weight_decay": Range(1e-6, 1e-4, log=True),
        "activation": ["relu", "leaky_relu", "gelu", "selu", "tanh"],
        "head_dropout": Range(0.0, 0.5),
        "attention_dropout": Range(0.0, 0.5),
        "feature_dropout": Range(0.1, 0.5),
        "head_layers": [
            *([1], [32], [64], [64, 64], [128, 64], [128, 32]),
            *([64, 32, 16], [128, 128, 64], [128, 64, 32]),
        ],
        "batch_size": [32, 64, 128, 256, 512],
    },
    fixed={
        **WIDE_TOKENS,
        "optimizer": "adamw",
        "patience": 15,
        "decay_patience": 10,
        "decay_factor": 0.1,
        "averaging_epochs": 0.0,
    },
)

SPACES: dict[str, Space] = {"default": _DEFAULT, "paper": _PAPER}


def as_fields(settings: Settings) -> Changes:
    return asdict(settings[0]) | asdict(settings[1])


def changed(settings: Settings, changes: Changes) -> Settings:
    network, training = settings
    return (
        replace(network, **{k: v for k, v in changes.items() if hasattr(network, k)}),
        replace(training, **{k: v for k, v in changes.items() if not hasattr(network, k)}),
    )
