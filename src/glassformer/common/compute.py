"""Running torch and BLAS without touching the caller's seeds or thread counts."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import joblib
import torch
from threadpoolctl import ThreadpoolController

from glassformer.common.errors import InputError
from glassformer.common.messages import one_line
from glassformer.common.parallel import on_threads


def find_device(name: str) -> torch.device:
    """The device so named. For "auto" it is the GPU that torch finds, or else the CPU."""
    if name == "auto":
        is_there = torch.accelerator.is_available()
        return find_device(str(torch.accelerator.current_accelerator()) if is_there else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, RuntimeError, TypeError, ImportError) as error:
        cause = one_line(error).split(". ")[0].rstrip(".")
        raise InputError(
            f"The device {name!r} cannot be used: {cause}. 'auto' takes a GPU if there is one."
        ) from error


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Use `n_jobs` threads, in scikit-learn's sense: None is one, and -1 is every core.

    BLAS gets one: its threads slow small matrices, spin beside ours, and change the rounding.
    """
    count = 1 if n_jobs is None else joblib.effective_n_jobs(n_jobs)
    before = torch.get_num_threads()
    with _blas().limit(limits=1), on_threads(count):
        torch.set_num_threads(count)
        try:
            yield
        finally:
            torch.set_num_threads(before)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    kind = "cpu" if device is None else device.type
    gpus = [device] if device is not None and kind in ("cuda", "mps") else []
    with torch.random.fork_rng(gpus, device_type=kind if gpus else "cuda"):
        torch.default_generator.manual_seed(seed)
        if kind == "cuda":
            torch.cuda.default_generators[gpus[0].index].manual_seed(seed)
        elif kind == "mps":
            torch.mps.manual_seed(seed)
        yield


@cache
def _blas() -> ThreadpoolController:
    # Finding the libraries takes milliseconds, which matters to a GAMformer fit.
    return ThreadpoolController().select(user_api="blas")
