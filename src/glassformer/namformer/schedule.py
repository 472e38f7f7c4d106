"""When to lower the learning rate and when to stop, from each epoch's held-out loss."""

from math import ceil, inf

from glassformer.namformer.settings import Training

# A gain smaller than this share of the validation loss does not buy more patience.
_WORTHWHILE_GAIN = 5e-4
# Finding an interaction takes steps, not epochs, so a small table gets more patience.
_BATCHES_IN_A_FULL_EPOCH, _MOST_STRETCH = 30, 3
# A loss that keeps rising this far above its best is overfitting, and waiting will not help.
# A small table's held-out loss wanders more, so the margin grows with the square of the stretch.
_CLEARLY_WORSE = 0.02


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
