"""Handing a pass to Dask: a task a partition, and a tree of tasks that adds up their results.

The tree is fixed, so a result does not depend on which worker did what, or did it again.
"""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial, reduce
from typing import Any

import joblib
import numpy as np

from glassformer.common.arguments import require_extra
from glassformer.partitions.spill import Spill

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_CHAIN = 16  # totals that are added in turn, so that few wait in memory at once

Combine = Callable[[Any, Any], Any]
Results = Iterable[tuple[Sequence[np.ndarray], Any]]
"""For each block of a partition: the arrays to keep, and what it adds to the total."""


@dataclass(frozen=True, eq=False)
class Stored:
    """What a pass kept of one partition."""

    blocks: list[list[Any]]
    total: Any

    def array(self, block: int, position: int) -> np.ndarray:
        found = self.blocks[block][position]
        return found() if callable(found) else found

    def __sizeof__(self) -> int:
        """For Dask, which spills and places tasks by it."""
        return sum(getattr(each, "nbytes", 0) for block in self.blocks for each in block)


class _Sealed:
    """A value that Dask does not search for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Runner:
    """On Dask's current cluster, whose workers then hold the arrays, or else on local threads."""

    def __init__(
        self, n_jobs: int | None = None, on_pass: Callable[[], None] = lambda: None
    ) -> None:
        require_extra("dask", "dask", "A table in partitions")
        import dask

        self._dask: Any = dask
        self._on_pass = on_pass
        owner: Any = getattr(self._dask.base.get_scheduler(), "__self__", None)
        self._client = owner if hasattr(owner, "persist") else None
        n_threads = 1 if n_jobs is None else joblib.effective_n_jobs(n_jobs)
        self._local = {
            "scheduler": "threads" if n_threads > 1 else "sync",
            "num_workers": n_threads,
        }

    def run(
        self, work: Callable[..., Results], inputs: Sequence[Sequence[Any]], combine: Combine
    ) -> Any:
        """The total of `work` on each partition's inputs, which may be Dask's delayed values."""
        return self._total(self._tasks(_total, work, inputs, combine), combine)

    def keep(
        self, work: Callable[..., Results], inputs: Sequence[Sequence[Any]], combine: Combine
    ) -> tuple[list[Any], Any]:
        """Each partition's `Stored`, as an input to later passes, and the total."""
        if self._client is None:
            tasks = self._tasks(partial(_stored, Spill().put), work, inputs, combine)
            stored = self._dask.compute(*tasks, **self._local)
            return list(stored), _combined(combine, *(each.total for each in stored))
        tasks = self._client.persist(
            self._tasks(partial(_stored, np.asarray), work, inputs, combine)
        )
        return tasks, self._total([each.total for each in tasks], combine)

    def _tasks(
        self, finish: Callable[..., Any], work: Any, inputs: Sequence[Sequence[Any]], combine: Any
    ) -> list[Any]:
        self._on_pass()
        delayed = self._dask.delayed
        shared = delayed(_Sealed((finish, work, combine)), traverse=False)  # sent once
        return [delayed(_on_partition)(shared, *each) for each in inputs]

    def _total(self, tasks: list[Any], combine: Combine) -> Any:
        add = self._dask.delayed(partial(_combined, combine), name="add")
        while len(tasks) > 1:
            tasks = [reduce(add, tasks[k : k + _CHAIN]) for k in range(0, len(tasks), _CHAIN)]
        if self._client is None:
            return self._dask.compute(tasks[0], **self._local)[0]
        return self._client.compute(tasks[0]).result()


def _on_partition(shared: _Sealed, *inputs: Any) -> Any:
    finish, work, combine = shared.value
    _keep_freed_memory()
    with np.errstate(all="ignore"):  # the caller's own setting does not reach a later pass
        return finish(work(*inputs), combine)


@cache
def _keep_freed_memory() -> None:
    """Or glibc hands each block's pages back, and asks for them anew. Under the setting that Dask
    gives its workers, that takes half of a fit's time."""
    with suppress(AttributeError, OSError, TypeError):  # another C library
        for option, size in ((_MMAP_THRESHOLD, 2**25), (_TRIM_THRESHOLD, 2**27)):
            ctypes.CDLL(None).mallopt(option, size)


def _total(results: Results, combine: Combine) -> Any:
    return reduce(partial(_combined, combine), (total for _, total in results), None)


def _stored(put: Callable[[np.ndarray], Any], results: Results, combine: Combine) -> Stored:
    blocks, total = [], None
    for arrays, part in results:
        blocks.append([put(each) for each in arrays])
        total = _combined(combine, total, part)
    return Stored(blocks, total)


def _combined(combine: Combine, *parts: Any) -> Any:
    """None is the total of no rows."""
    found = [part for part in parts if part is not None]
    return reduce(combine, found) if found else None
