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
from glassformer.methods.namformer.backprop import Backprop, covers
from glassformer.methods.namformer.blend import Tether, loss_in_use
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.optimiser import Optimiser
from glassformer.methods.namformer.pack import packed, unpack
from glassformer.methods.namformer.settings import Training

OnEpoch = Callable[[int, float], None]
"""Hears each epoch's number and held-out loss."""

_MANY_ROWS = 40_000
_FEWEST_STEPS = 24
# A gain must be this share of the loss's geometric mean with the first, to buy more patience.
# Against the present loss alone, one that is near zero would go on gaining for ever.
_WORTHWHILE_GAIN = 4e-3
# It must also be the loss of this many held-out rows, about one nat. Less is often chance.
_ROWS_OF_CHANCE = 2
# The last epochs, on all rows, are this share of those before, and at least so many.
_LAST_SHARE, _FEWEST_LAST = 1 / 3, 2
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
    """All rows' score from the GAM that the network will be blended with."""


class Course:
    """Each stage leaves its weights in the pupils' networks."""

    def __init__(self, pupils: Sequence[Pupil], objective: Objective, settings: Training) -> None:
        self._pupils, self._objective, self._settings = pupils, objective, settings
        self._trainer = _Trainer(pupils, objective, settings)
        self._networks = [pupil.network.eval() for pupil in pupils]
        self._best = 0, self._trainer.average

    def train(self, on_epoch: OnEpoch | None = None) -> None:
        """To the averaged weights with the best held-out loss."""
        trainer, settings, first = self._trainer, self._settings, self._pupils[0]
        judge = _Judge(self._pupils, self._objective)
        schedule = Schedule(settings, trainer.n_batches, judge.first_loss, judge.n_rows)
        # In a blend an untrained network shrinks the GAM, which few rows may chance to like.
        first_judged = 1 if first.beside is None else ceil(_FEWEST_STEPS / trainer.n_batches)
        for epoch in range(1, settings.max_epochs + 1):
            trainer.run_epoch()
            if epoch < min(first_judged, settings.max_epochs):
                continue
            trainer.write(trainer.average, self._networks)
            if (loss := judge.loss(self._networks)) < schedule.best_loss:
                self._best = epoch, deepcopy(trainer.average)
            schedule.record(loss)
            if on_epoch is not None:
                on_epoch(epoch, loss)
            if schedule.is_over:
                break
            trainer.optimiser.learning_rate = schedule.learning_rate
            if 0 <= schedule.best_loss < judge.first_loss:
                unexplained = schedule.best_loss / judge.first_loss
                trainer.optimiser.shrinkage = shrinkage(unexplained, len(first.split.train))
        if not np.isfinite(schedule.best_loss):
            raise InputError("Training diverged. Try a lower `learning_rate`.")
        trainer.write(self._best[1], self._networks)

    def finish(self) -> None:
        """Go on from those weights on all rows, at a rate that falls to zero."""
        trainer, (epoch, weights), rate = self._trainer, self._best, self._settings.learning_rate
        n_epochs = min(max(ceil(_LAST_SHARE * epoch), _FEWEST_LAST), self._settings.max_epochs)
        trainer.use([np.arange(len(self._objective.y))] * len(self._pupils))
        torch._foreach_copy_(trainer.optimiser.weights, weights)
        steps = (batches for _ in range(n_epochs) for batches in trainer.batches())
        for done, batches in enumerate(steps):
            trainer.optimiser.learning_rate = rate * (1 - done / (n_epochs * trainer.n_batches))
            trainer.step(batches)
        if not all(each.isfinite().all() for each in trainer.optimiser.weights):
            raise InputError("Training diverged. Try a lower `learning_rate`.")
        trainer.write(deepcopy(trainer.optimiser.weights), self._networks)
        for pupil in self._pupils:
            pupil.network.embeddings.count(pupil.rows, self._objective.weight)


def shrinkage(unexplained_share: float, n_rows: int) -> float:
    """It follows the noise, and fades on large tables as a prior does when the evidence grows."""
    return sqrt(unexplained_share) * min(_MANY_ROWS / n_rows, 1)


class _Judge:
    """The mean loss over the pupils' held-out rows.

    Pupils that share them are judged by their mean score. It goes on gaining long after each
    network has begun to fit noise of its own.
    """

    def __init__(self, pupils: Sequence[Pupil], objective: Objective) -> None:
        self._rows = [pupil.rows.take(pupil.split.held_out) for pupil in pupils]
        self._is_shared = all(pupil.split is pupils[0].split for pupil in pupils)
        rows = np.concatenate([x.split.held_out for x in pupils[: 1 if self._is_shared else None]])
        self._held_out = objective.take(rows)
        self._beside = None if pupils[0].beside is None else pupils[0].beside[rows]
        self.first_loss, self.n_rows = self._held_out.mean_loss(0.0), len(rows)

    def loss(self, networks: Sequence[Network]) -> float:
        pairs = zip(networks, self._rows, strict=True)
        scores = [network.score(rows, steady=False) for network, rows in pairs]
        score = np.mean(scores, axis=0) if self._is_shared else np.vstack(scores)
        return loss_in_use(self._held_out, score, self._beside)


class _Trainer:
    """Several pupils train as one pack, each on its own rows in its own order."""

    def __init__(self, pupils: Sequence[Pupil], objective: Objective, settings: Training) -> None:
        networks = [pupil.network for pupil in pupils]
        self._network = (packed(networks) if len(pupils) > 1 else deepcopy(networks[0])).train()
        self._settings, self.optimiser = settings, Optimiser(self._network, settings)
        self.average = [weights.clone() for weights in self.optimiser.weights]
        self._objective, self._rows = objective, [pupil.rows for pupil in pupils]
        is_covered = covers(networks[0], settings)
        self._backprop = Backprop(self._network, networks) if is_covered else None
        self._tethers = [
            Tether(objective, pupil.split.train, pupil.beside, len(pupil.rows.axes))
            for pupil in pupils
            # Under squared error a tether would only do what the blend does.
            if pupil.beside is not None and not objective.family.is_quadratic
        ]
        self._steps = 0
        self.use([pupil.split.train for pupil in pupils])

    def use(self, trains: Sequence[np.ndarray]) -> None:
        """Each pupil's rows from now on."""
        self._trains, self._n_rows = trains, max(map(len, trains))
        self.n_batches = ceil(self._n_rows / _batch_size(self._settings, self._n_rows))
        masses = (self._objective.take(rows).curvature(0.0).sum() for rows in trains)
        self._scales = [self.n_batches / mass for mass in masses]

    def run_epoch(self) -> None:
        for batches in self.batches():
            self.step(batches)
            self._update_average()

    def batches(self) -> list[np.ndarray]:
        """An epoch's, as (pupils, rows). One with fewer rows than another sees a few twice."""
        orders = [np.resize(self._shuffled(rows), self._n_rows) for rows in self._trains]
        return np.array_split(np.stack(orders), self.n_batches, axis=1)

    def step(self, batches: np.ndarray) -> None:
        def gradient_at(k: int, score: np.ndarray) -> np.ndarray:
            """The family supplies it, so no loss is written a second time in torch."""
            gradient = self._objective.take(batches[k]).gradient(score) * self._scales[k]
            if self._tethers:
                gradient += self.optimiser.shrinkage**2 * self._tethers[k].pull(batches[k], score)
            return gradient.clip(-1e3, 1e3)

        chosen = [rows.take(batch) for rows, batch in zip(self._rows, batches, strict=True)]
        if self._backprop is not None:
            self._backprop.run(chosen, gradient_at)
        else:
            parts = zip(*map(self._network.inputs, chosen), strict=True)
            entry, fraction = (torch.stack(part).squeeze(0) for part in parts)
            score = self._network(entry, fraction, self._settings.feature_dropout)
            scores = score.detach().cpu().double().numpy().reshape(*batches.shape, -1)
            gradient = np.stack([gradient_at(k, each) for k, each in enumerate(scores)])
            score.backward(torch.from_numpy(gradient).to(score).view_as(score))
        self.optimiser.step()

    def write(self, weights: Sequence[torch.Tensor], networks: Sequence[Network]) -> None:
        """Put a copy of the optimiser's weights, such as their average, into these networks."""
        live = [each.clone() for each in self.optimiser.weights]
        torch._foreach_copy_(self.optimiser.weights, list(weights))
        unpack(self._network, networks)
        torch._foreach_copy_(self.optimiser.weights, live)

    def _shuffled(self, rows: np.ndarray) -> np.ndarray:
        return rows[in_runs(self._objective.y[rows], torch.randperm(len(rows)).numpy())]

    def _update_average(self) -> None:
        self._steps += 1
        epoch = max(self.n_batches, _BATCHES_IN_A_FULL_EPOCH)
        memory = min(self._settings.averaging_epochs * epoch, self._steps / 2)
        torch._foreach_lerp_(self.average, self.optimiser.weights, 1 / max(memory, 1))


def _batch_size(settings: Training, n_rows: int) -> int:
    if settings.batch_size != "auto":
        return settings.batch_size
    return int(np.clip(3 * np.sqrt(n_rows), 32, 1024))


class Schedule:
    def __init__(
        self, settings: Training, n_batches: int, first_loss: float, n_judged: float = inf
    ) -> None:
        self.learning_rate, self.best_loss = settings.learning_rate, inf
        stretch = min(max(_BATCHES_IN_A_FULL_EPOCH / n_batches, 1), _MOST_STRETCH)
        self._most_stale = ceil(settings.patience * stretch)
        self._most_rising = ceil(settings.patience / 2)
        self._margin, self._first_loss = _CLEARLY_WORSE * stretch**2, first_loss
        self._decay_every = ceil(settings.decay_patience * stretch)
        self._decay_factor = settings.decay_factor
        self._loss_to_beat = self._last_loss = inf
        self._stale = self._rising = 0
        self._chance = _ROWS_OF_CHANCE / n_judged

    def record(self, loss: float) -> None:
        self._rising = self._rising + 1 if loss > self._last_loss else 0
        self.best_loss, self._last_loss = min(self.best_loss, loss), loss
        self._stale += 1
        if loss < self._loss_to_beat:
            gain = max(_WORTHWHILE_GAIN * self._unit, self._chance * abs(loss))
            self._loss_to_beat, self._stale = loss - gain, 0
        elif self._stale % self._decay_every == 0:
            self.learning_rate *= self._decay_factor

    @property
    def _unit(self) -> float:
        return sqrt(abs(self.best_loss * self._first_loss))

    @property
    def is_over(self) -> bool:
        is_worse = self._last_loss > self.best_loss + self._margin * self._unit
        return self._stale >= self._most_stale or (is_worse and self._rising >= self._most_rising)
