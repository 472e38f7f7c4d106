"""Training a pack of networks, with weight averaging and early stopping."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from math import ceil, inf, sqrt

import numpy as np
import torch

from glassformer.common.errors import InputError
from glassformer.data.grid.binning import BinnedRows
from glassformer.data.grid.splits import Split
from glassformer.families.objective import Objective
from glassformer.families.survival.risk_sets import in_runs
from glassformer.methods.namformer.blend import Tether, loss_in_use
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.optimiser import Optimiser
from glassformer.methods.namformer.pack import packed, unpack
from glassformer.methods.namformer.settings import Training

OnEpoch = Callable[[int, float], None]
"""Hears each epoch's number and held-out loss."""

_MANY_ROWS = 40_000
_FEWEST_STEPS = 24
# A gain smaller than this share of the validation loss does not buy more patience.
_WORTHWHILE_GAIN = 5e-4
# Finding an interaction takes steps, not epochs, so a small table gets more patience.
_BATCHES_IN_A_FULL_EPOCH, _MOST_STRETCH = 30, 3
# A loss that keeps rising this far above its best is overfitting, and waiting will not help.
# A small table's held-out loss wanders more, so the margin grows with the square of the stretch.
# So does a loss that is near zero, so the margin is a share of its geometric mean with the first.
_CLEARLY_WORSE = 0.02


@dataclass(frozen=True, eq=False)
class Pupil:
    """A network, and all rows as it bins them."""

    network: Network
    rows: BinnedRows
    split: Split
    beside: np.ndarray | None = None
    """All rows' score from the mains that the network will be blended with."""


def train(
    pupils: Sequence[Pupil],
    objective: Objective,
    settings: Training,
    on_epoch: OnEpoch | None = None,
) -> tuple[list[Network], int]:
    """The averaged networks with the best loss on all their held-out rows, and their epoch."""
    trainer, judge = _Trainer(pupils, objective, settings), _Judge(pupils, objective)
    best, best_epoch = deepcopy(trainer.averages), 0
    schedule = Schedule(settings, trainer.n_batches, judge.first_loss)
    # In a blend an untrained network shrinks the mains, which few rows may chance to like.
    first_judged = 1 if pupils[0].beside is None else ceil(_FEWEST_STEPS / trainer.n_batches)
    for epoch in range(1, settings.max_epochs + 1):
        trainer.run_epoch()
        if epoch < min(first_judged, settings.max_epochs):
            continue
        loss = judge.loss(trainer.averages)
        if loss < schedule.best_loss:
            best_epoch = epoch
            for kept, average in zip(best, trainer.averages, strict=True):
                kept.load_state_dict(average.state_dict())
        schedule.record(loss)
        if on_epoch is not None:
            on_epoch(epoch, loss)
        if schedule.is_over:
            break
        trainer.optimiser.learning_rate = schedule.learning_rate
        if 0 <= schedule.best_loss < judge.first_loss:
            unexplained = schedule.best_loss / judge.first_loss
            trainer.optimiser.shrinkage = shrinkage(unexplained, len(pupils[0].split.train))
    if not np.isfinite(schedule.best_loss):
        raise InputError("Training diverged. Try a lower `learning_rate`.")
    return best, best_epoch


def shrinkage(unexplained_share: float, n_rows: int) -> float:
    """It follows the noise, and fades on large tables as a prior does when the evidence grows."""
    return sqrt(unexplained_share) * min(_MANY_ROWS / n_rows, 1)


class _Judge:
    """The mean loss over the pupils' held-out rows."""

    def __init__(self, pupils: Sequence[Pupil], objective: Objective) -> None:
        self._rows = [pupil.rows.take(pupil.split.held_out) for pupil in pupils]
        self._held_out = objective.take(np.concatenate([p.split.held_out for p in pupils]))
        besides = [p.beside[p.split.held_out] for p in pupils if p.beside is not None]
        self._beside = np.vstack(besides) if besides else None
        self.first_loss = self._held_out.mean_loss(0.0)

    def loss(self, networks: Sequence[Network]) -> float:
        pairs = zip(networks, self._rows, strict=True)
        score = np.vstack([network.score(rows, steady=False) for network, rows in pairs])
        return loss_in_use(self._held_out, score, self._beside)


class _Trainer:
    """Several pupils train as one pack, each on its own rows in its own order."""

    def __init__(self, pupils: Sequence[Pupil], objective: Objective, settings: Training) -> None:
        networks = [pupil.network for pupil in pupils]
        self.averages = [deepcopy(network).eval() for network in networks]
        self._network = (packed(networks) if len(pupils) > 1 else networks[0]).train()
        self._average = deepcopy(self._network)
        self._live: list[torch.Tensor] = list(self._network.parameters())
        self._averaged: list[torch.Tensor] = list(self._average.parameters())
        self._inputs = [p.network.inputs(p.rows.take(p.split.train)) for p in pupils]
        self._objectives = [objective.take(pupil.split.train) for pupil in pupils]
        self._tethers = [
            Tether(own, pupil.beside[pupil.split.train], len(pupil.rows.axes))
            for pupil, own in zip(pupils, self._objectives, strict=True)
            # Under squared error a tether would only do what the blend does.
            if pupil.beside is not None and not objective.family.is_quadratic
        ]
        self._settings, self.optimiser = settings, Optimiser(self._network, settings)
        self._n_rows = max(len(pupil.split.train) for pupil in pupils)
        self.n_batches = ceil(self._n_rows / _batch_size(settings, self._n_rows))
        self._scales = [self.n_batches / each.curvature(0.0).sum() for each in self._objectives]
        self._steps = 0

    def run_epoch(self) -> None:
        """A pupil with fewer rows than another sees a few of them twice."""
        places = torch.arange(self._n_rows)
        orders = [_shuffled(each)[places % len(each.y)] for each in self._objectives]
        for batches in torch.stack(orders).tensor_split(self.n_batches, dim=1):
            self._step(batches)
            self._update_average()
        unpack(self._average, self.averages)

    def _step(self, batches: torch.Tensor) -> None:
        """The family supplies the loss's gradient, so no loss is written a second time in torch."""
        chosen = batches.to(self._live[0].device)
        entry, fraction = (
            torch.stack([x.index_select(0, rows) for x, rows in zip(part, chosen, strict=True)])
            for part in zip(*self._inputs, strict=True)
        )
        score = self._network(entry.squeeze(0), fraction.squeeze(0), self._settings.feature_dropout)
        scores = score.detach().cpu().double().numpy().reshape(*batches.shape, -1)
        parts = zip(self._objectives, batches.numpy(), scores, self._scales, strict=True)
        gradient = np.stack(
            [each.take(rows).gradient(at) * scale for each, rows, at, scale in parts]
        )
        for k, tether in enumerate(self._tethers):
            gradient[k] += self.optimiser.shrinkage**2 * tether.pull(batches[k].numpy(), scores[k])
        score.backward(torch.from_numpy(gradient.clip(-1e3, 1e3)).to(score).view_as(score))
        self.optimiser.step()

    @torch.no_grad()
    def _update_average(self) -> None:
        self._steps += 1
        epoch = max(self.n_batches, _BATCHES_IN_A_FULL_EPOCH)
        memory = min(self._settings.averaging_epochs * epoch, self._steps / 2)
        torch._foreach_lerp_(self._averaged, self._live, 1 / max(memory, 1))


def _shuffled(objective: Objective) -> torch.Tensor:
    return torch.from_numpy(in_runs(objective.y, torch.randperm(len(objective.y)).numpy()))


def _batch_size(settings: Training, n_rows: int) -> int:
    if settings.batch_size != "auto":
        return settings.batch_size
    return int(np.clip(3 * np.sqrt(n_rows), 32, 1024))


class Schedule:
    def __init__(self, settings: Training, n_batches: int, first_loss: float) -> None:
        self.learning_rate, self.best_loss = settings.learning_rate, inf
        stretch = min(max(_BATCHES_IN_A_FULL_EPOCH / n_batches, 1), _MOST_STRETCH)
        self._most_stale = ceil(settings.patience * stretch)
        self._most_rising = ceil(settings.patience / 2)
        self._margin, self._first_loss = _CLEARLY_WORSE * stretch**2, first_loss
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
        unit = sqrt(abs(self.best_loss * self._first_loss))
        is_worse = self._last_loss > self.best_loss + self._margin * unit
        return self._stale >= self._most_stale or (is_worse and self._rising >= self._most_rising)
