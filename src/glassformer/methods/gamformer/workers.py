"""The processes that torchrun starts for one pretraining run. There may be just one."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from glassformer.common.compute import find_device
from glassformer.common.errors import InputError

_BACKENDS = {"cpu": "gloo", "cuda": "nccl"}

Gradients = Sequence[torch.Tensor]


@dataclass(frozen=True)
class Workers:
    """This process's place among `size` of them, and its device."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @classmethod
    def on(cls, device: torch.device) -> "Workers":
        """Those that this process has joined, or itself alone."""
        if distributed.is_available() and distributed.is_initialized():
            return cls(device, distributed.get_rank(), distributed.get_world_size())
        return cls(device)

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def total(self, numbers: np.ndarray) -> np.ndarray:
        """The sum of every process's numbers."""
        if self.size == 1:
            return numbers
        shared = torch.tensor(numbers, device=self.device)
        with _peers_needed():
            distributed.all_reduce(shared)
        return shared.cpu().numpy()

    def gradient_setter(self, network: nn.Module) -> Callable[[Gradients], None]:
        """A function that sets the network's gradients to the sum of every process's."""

        def set_alone(gradients: Gradients) -> None:
            for parameter, gradient in zip(network.parameters(), gradients, strict=True):
                parameter.grad = gradient

        if self.size == 1:
            return set_alone
        with _peers_needed():
            shared = DistributedDataParallel(_GivenGradients(network))

        def set_together(gradients: Gradients) -> None:
            network.zero_grad()
            with _peers_needed():
                (self.size * shared(gradients)).backward()  # the processes' mean is taken

        return set_together


@contextmanager
def joined_workers(device_name: str) -> Iterator[Workers]:
    """Join the other processes, if torchrun started any. On CUDA each takes a GPU of its own."""
    device = find_device(device_name)
    if not distributed.is_available() or not distributed.is_torchelastic_launched():
        yield Workers(device)
        return
    if device.type not in _BACKENDS:
        raise InputError(f"Under torchrun the device must be cpu or cuda, not {device.type}.")
    if device.type == "cuda":
        device = find_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    is_outermost = not distributed.is_initialized()
    if is_outermost:
        distributed.init_process_group(_BACKENDS[device.type])
    try:
        yield Workers.on(device)
    finally:
        if is_outermost:
            distributed.destroy_process_group()


class _GivenGradients(nn.Module):
    """A loss whose gradients are the given ones.

    DistributedDataParallel shares gradients during a backward pass, too early to clip each task's
    alone. So tasks pass through the bare network, and only their clipped sum passes through this.
    """

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, gradients: Gradients) -> torch.Tensor:
        pairs = zip(self.parameters(), gradients, strict=True)
        return torch.stack([(parameter * gradient).sum() for parameter, gradient in pairs]).sum()


@contextmanager
def _peers_needed() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        cause = str(error).splitlines()[0][:150]
        raise ConnectionError(f"Lost the other processes. Run again to resume: {cause}") from error
