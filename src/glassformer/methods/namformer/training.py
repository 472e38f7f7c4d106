"""Training one network, with weight averaging and early stopping."""

from collections.abc import Callable
from copy import deepcopy
from math import ceil, inf, sqrt

import numpy as np
import torch

from glassformer.common.errors import InputError
from glassformer.data.grid.binning import BinnedRows
from glassformer.data.grid.splits import Split
from glassformer.families.objective import Objective
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.optimiser import Optimiser
from glassformer.methods.namformer.settings import Training

OnEpoch = Callable[[int, float], None]
"""Hears each epoch's number and held-out loss."""

_MANY_ROWS = 40_000
# A gain smaller than this share of the validation loss does not buy more patience.
_WORTHWHILE_GAIN = 5e-4
# Finding an interaction takes steps, not epochs, so a small table gets more patience.
_BATCHES_IN_A_FULL_EPOCH, _MOST_STRETCH = 30, 3
# A loss that keeps rising this far above its best is overfitting, and waiting will not help.
# A small table's held-out loss wanders more, so the margin grows with the square of the stretch.
_CLEARLY_WORSE = 0.02


def train(
    network: Network,
    rows: BinnedRows,
    objective: Objective,
    split: Split,
    settings: Training,
    on_epoch: OnEpoch | None = None,
) -> Network:
    """The averaged network from the epoch with the best loss on the held-out rows."""
    trainer = _Trainer(network, rows.take(split.train), objective.take(split.train), settings)
    held_out_rows, held_out = rows.take(split.held_out), objective.take(split.held_out)
    best, schedule = deepcopy(trainer.average), Schedule(settings, trainer.n_batches)
    first_loss = held_out.mean_loss(best.score(held_out_rows, steady=False))
    for epoch in range(1, settings.max_epochs + 1):
        trainer.run_epoch()
        loss = held_out.mean_loss(trainer.average.score(held_out_rows, steady=False))
        if loss < schedule.best_loss:
            best.load_state_dict(trainer.average.state_dict())
        schedule.record(loss)
        if on_epoch is not None:
            on_epoch(epoch, loss)
        if schedule.is_over:
            break
        trainer.optimiser.learning_rate = schedule.learning_rate
        if 0 <= schedule.best_loss < first_loss:
            unexplained = schedule.best_loss / first_loss
            trainer.optimiser.shrinkage = shrinkage(unexplained, len(split.train))
    if not np.isfinite(schedule.best_loss):
        raise InputError("Training diverged. Try a lower `learning_rate`.")
    return best


def shrinkage(unexplained_share: float, n_rows: int) -> float:
    """It follows the noise, and fades on large tables as a prior does when the evidence grows."""
    return sqrt(unexplained_share) * min(_MANY_ROWS / n_rows, 1)


class _Trainer:
    def __init__(
        self, network: Network, rows: BinnedRows, objective: Objective, settings: Training
    ) -> None:
        self.average = deepcopy(network).eval()
        self._network, self._objective, self._settings = network.train(), objective, settings
        self._inputs = network.inputs(rows)
        self._live: list[torch.Tensor] = list(network.parameters())
        self._averaged: list[torch.Tensor] = list(self.average.parameters())
        self.optimiser = Optimiser(network, settings)
        self.n_batches = ceil(len(rows) / _batch_size(settings, len(rows)))
        self._gradient_scale = self.n_batches / objective.curvature(0.0).sum()
        self._steps = 0

    def run_epoch(self) -> None:
        for batch in torch.randperm(len(self._objective.y)).tensor_split(self.n_batches):
            self._step(batch)
            self._update_average()

    def _step(self, batch: torch.Tensor) -> None:
        """The family supplies the loss's gradient, so no loss is written a second time in torch."""
        entry, fraction = (part[batch] for part in self._inputs)
        score = self._network(entry, fraction, self._settings.feature_dropout)
        gradient = self._objective.take(batch.numpy()).gradient(
            score.detach().cpu().double().numpy()
        )
        score.backward(
            torch.from_numpy((gradient * self._gradient_scale).clip(-1e3, 1e3)).to(score)
        )
        self.optimiser.step()

    @torch.no_grad()
    def _update_average(self) -> None:
        self._steps += 1
        memory = min(self._settings.averaging_epochs * self.n_batches, self._steps / 4)
        torch._foreach_lerp_(self._averaged, self._live, 1 / max(memory, 1))


def _batch_size(settings: Training, n_rows: int) -> int:
    if settings.batch_size != "auto":
        return settings.batch_size
    return int(np.clip(3 * np.sqrt(n_rows), 32, 1024))


class Schedule:
    def __init__(self, settings: Training, n_batches: int) -> None:
        self.learning_rate, self.best_loss = settings.learning_rate, inf
        stretch = min(max(_BATCHES_IN_A_FULL_EPOCH / n_batches, 1), _MOST_STRETCH)
        self._most_stale = ceil(settings.patience * stretch)
        self._most_rising = ceil(settings.patience / 2)
        self._margin = 1 + _CLEARLY_WORSE * stretch**2
        self._decay_every = ceil(settings.decay_patience * stretch)
        self._decay_factor = settings.decay_factor
        self._loss_to_beat = self._last_loss = inf
        self._stale = self._rising = 0

    def record(self, loss: float) -> None:
        self._rising = self._rising + 1 if loss > self._last_loss else 0
        self.best_loss, self._last_loss = min(self.best_loss, loss), loss
        self._stale += 1
        if loss < self._loss_to_beat:
            self._loss_to_beat, self._stale = loss * (1 - _WORTHWHILE_GAIN), 0
        elif self._stale % self._decay_every == 0:
            self.learning_rate *= self._decay_factor

    @property
    def is_over(self) -> bool:
        is_worse = self._last_loss > self._margin * self.best_loss
        return self._stale >= self._most_stale or (is_worse and self._rising >= self._most_rising)
