"""A backbone's weights in a file."""

import os
from dataclasses import asdict, replace
from functools import cache
from importlib import resources

import torch

from glassformer.common.compute import seeded
from glassformer.common.errors import InputError
from glassformer.methods.gamformer.backbones.base import Architecture, Backbone
from glassformer.methods.gamformer.backbones.bins import BinsBackbone
from glassformer.methods.gamformer.backbones.rows import RowsBackbone
from glassformer.storage.archive import Arrays, Format, Json


def _as_it_is(content: Json, weights: Arrays) -> tuple[Json, Arrays]:
    """Version 2 differs from 1 and 3 in one field, which nothing reads."""
    return content, weights


CHECKPOINT = Format("checkpoint", migrations=(_as_it_is, _as_it_is))


def build_backbone(architecture: Architecture, seed: int = 0) -> Backbone:
    with seeded(seed):
        kind = {"bins": BinsBackbone, "rows": RowsBackbone}[architecture.tokens]
        return kind(architecture).float()


def weights_of(backbone: Backbone) -> Arrays:
    return {name: value.cpu().numpy() for name, value in backbone.state_dict().items()}


def set_weights(backbone: Backbone, weights: Arrays) -> None:
    backbone.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})


def save_checkpoint(backbone: Backbone, path: str | os.PathLike[str], history: Json) -> None:
    content = {"architecture": asdict(backbone.architecture), "history": history}
    CHECKPOINT.write(path, content, weights_of(backbone))


def load_checkpoint(path: str | os.PathLike[str] | None, device: torch.device) -> Backbone:
    """The backbone in a file or, for None, the one that ships with the package."""
    if path is None:
        return _shipped(device)
    try:
        with CHECKPOINT.reading(path) as (content, weights):
            backbone = build_backbone(Architecture(**content["architecture"]))
            set_weights(backbone, weights)
    except OSError as error:
        raise InputError(f"Cannot read the checkpoint {path}: {error.strerror}.") from error
    return backbone.to(device).eval()


def start_from(backbone: Backbone, path: str | os.PathLike[str]) -> None:
    """Take a checkpoint's weights. Layers that it lacks begin by passing their input on."""
    earlier = load_checkpoint(path, torch.device("cpu"))
    own, theirs = backbone.architecture, earlier.architecture
    can_deepen = own.tokens == "bins" and theirs.n_layers < own.n_layers
    if theirs != (replace(own, n_layers=theirs.n_layers) if can_deepen else own):
        raise InputError(f"The network in {path} is of another kind or size than the preset's.")
    if isinstance(backbone, BinsBackbone):
        backbone.silence_layers(theirs.n_layers)
    backbone.load_state_dict(earlier.state_dict(), strict=False)


@cache
def _shipped(device: torch.device) -> Backbone:
    with resources.as_file(resources.files(__package__) / "weights.safetensors") as path:
        return load_checkpoint(path, device)
