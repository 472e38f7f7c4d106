"""The processes that torchrun starts for one pretraining run. There may be just one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import distributed
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from glassformer.common.compute import find_device
from glassformer.common.errors import InputError
from glassformer.common.memory import is_out_of_memory

_BACKENDS = {"cpu": "gloo", "cuda": "nccl"}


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

    def add_up(self, gradients: Sequence[torch.Tensor]) -> None:
        """Replace each gradient by the sum of every process's.

        DistributedDataParallel would share them during a backward pass, which is too early to
        clip each task's alone.
        """
        if self.size == 1:
            return
        shared = parameters_to_vector(gradients)
        with _peers_needed():
            distributed.all_reduce(shared)
        vector_to_parameters(shared, gradients)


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


@contextmanager
def _peers_needed() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise
        cause = str(error).splitlines()[0][:150]
        raise ConnectionError(f"Lost the other processes. Run again to resume: {cause}") from error
