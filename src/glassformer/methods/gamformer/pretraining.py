"""Pretraining a backbone on the prior, in a run that can be killed and resumed."""

import json
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import torch

from glassformer.common.errors import InputError
from glassformer.common.progress import Progress, stay_quiet
from glassformer.methods.gamformer.checkpoint import (
    build_backbone,
    save_checkpoint,
    set_weights,
    start_from,
    weights_of,
)
from glassformer.methods.gamformer.episode import Episode
from glassformer.methods.gamformer.presets import Preset
from glassformer.methods.gamformer.priors.tasks import draw_task
from glassformer.methods.gamformer.workers import Workers
from glassformer.storage.archive import Arrays, Format, Json, nest, unnest

CHECKPOINT_NAME = "checkpoint.safetensors"
STATE_NAME = "state.safetensors"


def _without(trait: str, content: Json, arrays: Arrays) -> tuple[Json, Arrays]:
    """For a run from before its prior could have this trait."""
    prior = content["preset"]["prior"] | {trait: False}
    return content | {"preset": content["preset"] | {"prior": prior}}, arrays


_STATE = Format(
    "pretraining state", migrations=(partial(_without, "has_flaws"), partial(_without, "is_varied"))
)
_SECONDS_BETWEEN_SAVES = 30
_LOSS_MEMORY = 1000
_CLIP_MULTIPLE = 3.0


class Run:
    """A backbone, its optimiser and how far they have got.

    A task depends only on the seed and its own number, so a resumed run repeats an unbroken one.
    Several workers share each batch, and only the first one writes.
    """

    def __init__(
        self,
        preset: Preset,
        folder: Path,
        seed: int,
        device: torch.device,
        start: Path | None = None,
    ) -> None:
        self.preset, self.folder, self.seed, self.workers = preset, folder, seed, Workers.on(device)
        self.backbone = build_backbone(preset.architecture, seed).to(device)
        self._parameters = list(self.backbone.parameters())
        self._optimiser = torch.optim.AdamW(self._parameters, betas=(0.9, 0.99), foreach=True)
        self.tasks_seen, self.seconds, self.loss, self._usual_norm = 0, 0.0, 0.0, 1.0
        if self.workers.is_first:
            folder.mkdir(parents=True, exist_ok=True)
        if (folder / STATE_NAME).exists():
            self._resume()
        elif start is not None:
            start_from(self.backbone, start)
        self._check_same_start()

    @property
    def is_finished(self) -> bool:
        return self.tasks_seen >= self.preset.n_tasks

    def train(self, max_steps: int | None = None, progress: Progress = stay_quiet) -> None:
        """Go on until the preset ends or `max_steps` more are taken, saving on the way."""
        steps, last_save = 0, time.monotonic()
        while not self.is_finished and (max_steps is None or steps < max_steps):
            self._step()
            steps += 1
            done = min(self.tasks_seen / self.preset.n_tasks, 1.0)
            progress(done, f"{self.tasks_seen:,} tasks, loss {self.loss:.4f}")
            if time.monotonic() - last_save > _SECONDS_BETWEEN_SAVES:
                self._save()
                last_save = time.monotonic()
        self._save()

    def _step(self) -> None:
        started = time.monotonic()
        gradients, outcomes = self._own_share(self.preset.batch_size_at(self.tasks_seen))
        for norm, loss in self.workers.total(outcomes).tolist():
            self.tasks_seen += 1
            if np.isfinite(norm + loss):
                self._usual_norm = _updated_norm(self._usual_norm, norm)
                self.loss += (loss - self.loss) / min(self.tasks_seen, _LOSS_MEMORY)
        self.workers.add_up(gradients)
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient
        self._optimiser.param_groups[0]["lr"] = self.preset.learning_rate_at(self.tasks_seen)
        self._optimiser.step()
        self.seconds += time.monotonic() - started

    def _own_share(self, batch_size: int) -> tuple[list[torch.Tensor], np.ndarray]:
        """This process's part of the batch's mean gradient, and of its tasks' norms and losses.

        Each task is clipped alone, since a few have gradients far larger than the rest.
        """
        total = [torch.zeros_like(parameter) for parameter in self._parameters]
        outcomes, usual_norm = np.zeros((batch_size, 2)), self._usual_norm
        for k in range(self.workers.rank, batch_size, self.workers.size):
            loss = self._attempt(self.tasks_seen + k)
            most = _CLIP_MULTIPLE * usual_norm
            norm = float(torch.nn.utils.clip_grad_norm_(self._parameters, most))
            outcomes[k] = norm, loss
            if np.isfinite(norm + loss):
                usual_norm = _updated_norm(usual_norm, norm)
                for gradient, parameter in zip(total, self._parameters, strict=True):
                    gradient.add_(cast(torch.Tensor, parameter.grad), alpha=1 / batch_size)
        return total, outcomes

    def _attempt(self, number: int) -> float:
        """Leave one task's gradient in the backbone, and return its loss."""
        task, device = draw_task(self.preset.prior, self.seed, number), self.workers.device
        self.backbone.zero_grad()
        is_mixed = self.preset.mixed_precision and _has_fast_bfloat16(device)
        with torch.autocast(device.type, torch.bfloat16, is_mixed):
            episode = Episode(self.backbone, task)
        episode.backward()
        return episode.loss()

    def _settings(self) -> Json:
        return {"preset": json.loads(json.dumps(asdict(self.preset))), "seed": self.seed}

    def _save(self) -> None:
        if not self.workers.is_first:
            return
        progress = {"tasks_seen": self.tasks_seen, "seconds": self.seconds, "loss": self.loss}
        history = self._settings() | progress
        arrays = nest("weights", weights_of(self.backbone))
        for number, moments in self._optimiser.state_dict()["state"].items():
            arrays |= nest(f"moments/{number}", {k: v.cpu().numpy() for k, v in moments.items()})
        _STATE.write(self.folder / STATE_NAME, history | {"usual_norm": self._usual_norm}, arrays)
        save_checkpoint(self.backbone, self.folder / CHECKPOINT_NAME, history)

    def _resume(self) -> None:
        with _STATE.reading(self.folder / STATE_NAME) as (saved, arrays):
            if any(saved[name] != value for name, value in self._settings().items()):
                raise InputError(
                    f"{self.folder} holds a run with another preset or seed. Choose another folder."
                )
            set_weights(self.backbone, unnest("weights", arrays))
            moments = {
                number: {name: torch.from_numpy(value) for name, value in found.items()}
                for number in range(len(self._parameters))
                if (found := unnest(f"moments/{number}", arrays))
            }
            self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
            self.tasks_seen, self.seconds = saved["tasks_seen"], saved["seconds"]
            self.loss, self._usual_norm = saved["loss"], saved["usual_norm"]

    def _check_same_start(self) -> None:
        starts = np.zeros(self.workers.size)
        starts[self.workers.rank] = self.tasks_seen
        if (self.workers.total(starts) != self.tasks_seen).any():
            raise InputError(
                f"The processes see different runs in {self.folder}. Share one folder."
            )


def _updated_norm(usual: float, norm: float) -> float:
    return usual + 0.01 * (min(norm, _CLIP_MULTIPLE * usual) - usual)


def _has_fast_bfloat16(device: torch.device) -> bool:
    """Older GPUs and most processors only emulate it, many times slower than float32."""
    return device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
