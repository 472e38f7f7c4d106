"""The reference FT-Transformer at its own defaults, trained as its paper lays down.

That is: quantile-normalised numbers, batches of 256, AdamW at 1e-4, and a patience of 16 epochs.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
import torch
from rtdl_revisiting_models import FTTransformer
from sklearn.preprocessing import QuantileTransformer
from torch import Tensor
from torch.nn import functional

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._frames import hold_out, text_columns

BATCH_ROWS, _PATIENCE, _MAX_EPOCHS = 256, 16, 1000


class Encoder:
    """Frames to the network's two inputs. Level 0 stands for missing and unseen."""

    def __init__(self, X: pd.DataFrame) -> None:
        self.levels = {name: pd.Index(X[name].dropna().unique()) for name in text_columns(X)}
        self.numbers = [name for name in X if name not in self.levels]
        self._normal = QuantileTransformer(
            n_quantiles=min(len(X) // 30, 1000), output_distribution="normal", random_state=0
        ).fit(X[self.numbers])

    def __call__(self, X: pd.DataFrame) -> tuple[Tensor, Tensor]:
        numbers = np.nan_to_num(self._normal.transform(X[self.numbers]))
        codes = [levels.get_indexer(X[name]) + 1 for name, levels in self.levels.items()]
        codes_by_row = np.array(codes, dtype=np.int64).reshape(-1, len(X)).T
        return torch.tensor(numbers, dtype=torch.float32), torch.tensor(codes_by_row)


class Refit:
    """The network with its optimiser, on one data set's training rows."""

    def __init__(self, data: Dataset, **backbone: Any) -> None:
        self.encode = Encoder(data.X_train)
        self.inputs = self.encode(data.X_train)
        self.network = FTTransformer(
            n_cont_features=len(self.encode.numbers),
            cat_cardinalities=[len(levels) + 1 for levels in self.encode.levels.values()],
            d_out=max(data.n_classes, 1),
            **FTTransformer.get_default_kwargs() | backbone,
        )
        self.optimiser = self.network.make_default_optimizer()
        self.loss: Callable[[Tensor, Tensor], Tensor] = functional.cross_entropy
        self.target = torch.tensor(data.y_train)
        if not data.has_classes:
            self.loss, self.target = functional.mse_loss, self.target.float()[:, None]

    def run_epoch(self, rows: Tensor) -> None:
        self.network.train()
        for batch in rows[torch.randperm(len(rows))].split(BATCH_ROWS):
            self.optimiser.zero_grad()
            self.loss(self._forward(self.inputs, batch), self.target[batch]).backward()
            self.optimiser.step()

    @torch.no_grad()
    def score(self, inputs: tuple[Tensor, Tensor], rows: Tensor) -> Tensor:
        self.network.eval()
        return torch.cat([self._forward(inputs, batch) for batch in rows.split(BATCH_ROWS)])

    def _forward(self, inputs: tuple[Tensor, Tensor], rows: Tensor) -> Tensor:
        return self.network(*(part[rows] if part.shape[1] else None for part in inputs))


def fit(data: Dataset, seed: int) -> Predict:
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)  # they would slow it unfairly
    model = Refit(data)
    train, held_out = map(torch.tensor, hold_out(data, seed))
    best_loss, best_epoch, best_weights = np.inf, 0, {}
    for epoch in range(_MAX_EPOCHS):
        model.run_epoch(train)
        loss = float(model.loss(model.score(model.inputs, held_out), model.target[held_out]))
        if loss < best_loss:
            best_loss, best_epoch, best_weights = loss, epoch, deepcopy(model.network.state_dict())
        elif epoch - best_epoch > _PATIENCE:
            break
    model.network.load_state_dict(best_weights)

    def predict(X: pd.DataFrame) -> np.ndarray:
        score = model.score(model.encode(X), torch.arange(len(X))).double()
        return (score.softmax(dim=1) if data.has_classes else score[:, 0]).numpy()

    return predict
