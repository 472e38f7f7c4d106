"""The NAMformer paper's baselines: other bodies on the product's embeddings and training loop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.datasets import Dataset
from glassformer import Training, Transformer
from glassformer.data.frames.frame import as_frame
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import BinnedRows, bin_rows
from glassformer.data.grid.rows import Labelled, NewRows
from glassformer.data.grid.splits import inner_splits
from glassformer.data.schema.schema import Roles, Schema, infer_schema
from glassformer.families.classification import classification_family
from glassformer.families.objective import Objective
from glassformer.families.registry import regression_family
from glassformer.methods.namformer.bags import Place, fit_pack
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.transformer import hidden_layer
from glassformer.model.tables import Main

FULL_WIDTH = Transformer(token_width=None, periodic=False)
"""Every token attends to every other, as in the paper and the FT-Transformer."""
# The paper gives these three standardised numbers, and Adam.
PLAIN_INPUTS = replace(FULL_WIDTH, width=8, n_heads=1, n_layers=1, encoding="standard")
ADAMW = Training(optimizer="adamw", learning_rate=3e-3)
_HIDDEN, _MLP_HIDDEN, _DROPOUT = (64, 64, 32), (256, 128, 64), 0.1


class WithoutShapeHeads(Network):
    """The paper's FT-Transformer: the heads start at zero, and here they stay there."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.shape_heads.requires_grad_(False)


class _Baseline(Network):
    """bias + an MLP on each feature, if `is_additive` + one MLP on all, with sizes `joint`"""

    is_additive: bool = False
    joint: tuple[int, ...] = ()

    def __init__(self, axes: Sequence[Axis], n_scores: int, settings: Transformer) -> None:
        super().__init__(axes, n_scores, settings)
        del self.encoder, self.head, self.output, self.shape_heads
        width, n_each = settings.width, len(axes) * self.is_additive
        self.each = nn.ModuleList(_mlp(width, _HIDDEN, n_scores) for _ in range(n_each))
        self.together = _mlp(len(axes) * width, self.joint, n_scores) if self.joint else None

    def forward(self, entry: Tensor, fraction: Tensor, feature_dropout: float = 0.0) -> Tensor:
        embeddings = self.embeddings(entry, fraction)
        parts = [mlp(cell) for mlp, cell in zip(self.each, embeddings.unbind(1), strict=False)]
        if self.together is not None:
            parts.append(self.together(embeddings.flatten(1)))
        kept = functional.dropout(embeddings.new_ones(len(parts), len(entry), 1), feature_dropout)
        return self.bias + (torch.stack(parts) * kept).sum(dim=0)

    @torch.no_grad()
    def shapes(self) -> list[np.ndarray]:
        tables = self.embeddings.table().split([axis.size for axis in self.axes])
        return [mlp(table).numpy() for mlp, table in zip(self.each, tables, strict=True)]


class MLP(_Baseline):
    joint = _MLP_HIDDEN


class NAM(_Baseline):
    is_additive = True


class HiNAM(_Baseline):
    is_additive, joint = True, _HIDDEN


def _mlp(n_in: int, hidden: tuple[int, ...], n_out: int) -> nn.Module:
    layers = [hidden_layer(*sizes, "relu", _DROPOUT) for sizes in pairwise((n_in, *hidden))]
    return nn.Sequential(*layers, nn.Linear(hidden[-1], n_out))


@dataclass(frozen=True)
class FittedNetwork:
    """One network, with no tables. Scores are on the link scale."""

    network: Network
    schema: Schema
    objective: Objective

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        objective, exposure = self.objective, self.schema.roles.exposure
        score = objective.intercept + objective.scale * self.network.score(self.binned(X))
        mean = objective.family.predict(score)
        if mean.shape[1] > 1:
            return mean
        return mean[:, 0] if exposure is None else mean[:, 0] * X[exposure].to_numpy()

    def values(self, X: pd.DataFrame) -> np.ndarray:
        return NewRows.of(X, self.schema, "the network").values

    def binned(self, X: pd.DataFrame) -> BinnedRows:
        return bin_rows(self.values(X), self.network.axes)

    @property
    def bias(self) -> float:
        return self.objective.intercept[0] + self.objective.scale * self.network.bias[0].item()

    def shape_heads(self, X: pd.DataFrame) -> pd.DataFrame:
        """Each head's first score, as it is: not centred."""
        parts = zip(self.network.axes, self.network.shapes(), self.values(X).T, strict=True)
        heads = np.column_stack([Main(axis, shape).at(x)[:, 0] for axis, shape, x in parts])
        names = [feature.name for feature in self.schema.features]
        return pd.DataFrame(self.objective.scale * heads, X.index, names)


def fit_network(
    data: Dataset, seed: int, kind: type[Network], network: Transformer, training: Training
) -> FittedNetwork:
    """Feature dropout is for networks with shape heads, and the others train without it."""
    if kind in (MLP, WithoutShapeHeads):
        training = replace(training, feature_dropout=0.0)
    roles = Roles(exposure=data.exposure)
    rows = Labelled.of(as_frame(data.X_train), data.y_train, None, roles)
    schema, values = infer_schema(rows.frame, roles=roles)
    sample = rows.sample(schema.features, values, roles)
    if data.has_classes:
        objective = Objective.of(classification_family(np.arange(data.n_classes)), sample)
    else:
        name = "gaussian" if data.exposure is None else "poisson"
        objective = Objective.of(regression_family(name), sample)
    rng, fraction = np.random.default_rng(seed), training.validation_fraction
    [split] = inner_splits(sample, 1, fraction, rng, objective.family.strata)
    with mock.patch("glassformer.methods.namformer.bags.Network", kind):
        task = sample, objective, [Place(0, split)], (network, training)
        [bag] = fit_pack(*task, seed, torch.device("cpu"))
    assert type(bag.network) is kind
    return FittedNetwork(bag.network, schema, objective)
