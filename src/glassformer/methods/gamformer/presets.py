"""The settings of a pretraining run."""

import math
from dataclasses import dataclass, replace

from glassformer.methods.gamformer.backbones.base import Architecture
from glassformer.methods.gamformer.priors.tasks import Prior


@dataclass(frozen=True)
class Preset:
    """AdamW with a linear warm-up and a cosine decay. An epoch is just a count of fresh tasks."""

    architecture: Architecture
    prior: Prior
    epochs: int
    tasks_per_epoch: int
    warmup_epochs: int
    learning_rate: float
    final_learning_rate: float
    batch_size: int
    doubling_epochs: tuple[int, ...]
    """The batch size doubles as each of these epochs begins."""
    mixed_precision: bool = False

    @property
    def n_tasks(self) -> int:
        return self.epochs * self.tasks_per_epoch

    def batch_size_at(self, tasks_seen: int) -> int:
        epoch = tasks_seen // self.tasks_per_epoch
        return self.batch_size * 2 ** sum(epoch >= start for start in self.doubling_epochs)

    def learning_rate_at(self, tasks_seen: int) -> float:
        epoch = tasks_seen / self.tasks_per_epoch
        if epoch < self.warmup_epochs:
            return self.learning_rate * epoch / self.warmup_epochs
        decayed = (epoch - self.warmup_epochs) / (self.epochs - self.warmup_epochs)
        span = self.learning_rate - self.final_learning_rate
        return self.final_learning_rate + span * (1 + math.cos(math.pi * decayed)) / 2


_FLAWED = Preset(
    Architecture("bins", width=48, n_layers=4, n_heads=3, feedforward=96, n_bins=128, n_rounds=3),
    Prior(max_cells=400_000, has_flaws=True),
    epochs=10,
    tasks_per_epoch=512,
    warmup_epochs=1,
    learning_rate=2e-4,
    final_learning_rate=1e-5,
    batch_size=16,
    doubling_epochs=(),
)

PRESETS = {
    "cpu": Preset(
        Architecture(
            "bins", width=48, n_layers=2, n_heads=3, feedforward=96, n_bins=128, n_rounds=3
        ),
        Prior(),
        epochs=48,
        tasks_per_epoch=1024,
        warmup_epochs=1,
        learning_rate=1e-3,
        final_learning_rate=1e-5,
        batch_size=4,
        doubling_epochs=(8, 28),
    ),
    # Meant to start from the checkpoint that "cpu" ends with.
    "flawed": _FLAWED,
    # And this from the one that "flawed" ends with. Its tables are smaller, since the network
    # decides only where rows are few.
    "varied": replace(
        _FLAWED,
        prior=Prior(max_cells=100_000, has_flaws=True, is_varied=True),
        learning_rate=1.5e-4,
        final_learning_rate=5e-6,
    ),
    "paper": Preset(
        Architecture("rows", width=512, n_layers=12, n_heads=4, feedforward=1024, n_bins=64),
        Prior(max_rows=500, max_features=10, as_published=True),
        epochs=1800,
        tasks_per_epoch=65_536,
        warmup_epochs=20,
        learning_rate=3e-5,
        final_learning_rate=1e-8,
        batch_size=8,
        doubling_epochs=(20, 50, 200, 1000),
        mixed_precision=True,
    ),
}
