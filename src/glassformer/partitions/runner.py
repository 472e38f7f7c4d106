"""Handing a pass to Dask: a task a partition, and a tree of tasks that adds up their results.

The tree is fixed, so a result does not depend on which worker did what, or did it again.
"""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import chain
from operator import attrgetter
from typing import Any
from uuid import uuid4

import joblib
import numpy as np

from glassformer.common.arguments import require_extra
from glassformer.partitions.spill import Spill

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_AT_ONCE = 16  # of the partitions' totals, on one machine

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


class _Task:
    """One partition's share of a pass. Dask does not search it for other tasks."""

    def __init__(self, finish: Callable[..., Any], work: Any, combine: Combine) -> None:
        self._finish, self._work, self._combine = finish, work, combine

    def __call__(self, *inputs: Any) -> Any:
        _keep_freed_memory()
        with np.errstate(all="ignore"):  # the caller's own setting does not reach a later pass
            return self._finish(self._work(*inputs), self._combine)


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
        futures = self._tasks(partial(_stored, np.asarray), work, inputs, combine)
        totals = self._client.map(attrgetter("total"), futures, key=f"total-{uuid4().hex}")
        return futures, self._total(totals, combine)

    def _tasks(
        self, finish: Callable[..., Any], work: Any, inputs: Sequence[Sequence[Any]], combine: Any
    ) -> list[Any]:
        """A cluster's are futures. Those spare it a graph, unless an input is one."""
        self._on_pass()
        task, delayed = _Task(finish, work, combine), self._dask.delayed
        if self._client is None or any(map(self._dask.is_dask_collection, chain(*inputs))):
            tasks = [delayed(task, name="pass")(*each) for each in inputs]
            return tasks if self._client is None else self._client.compute(tasks)
        return self._client.map(
            task, *zip(*inputs, strict=True), key=f"pass-{uuid4().hex}", pure=False
        )

    def _total(self, tasks: list[Any], combine: Combine) -> Any:
        add = partial(_combined, combine)
        if self._client is None:  # in turn, so that few totals wait in memory
            total = reduce(self._dask.delayed(add, name="add"), tasks)
            return self._dask.compute(total, **self._local)[0]
        while len(tasks) > _AT_ONCE:
            runs = (tasks[k : k + _AT_ONCE] for k in range(0, len(tasks), _AT_ONCE))
            tasks = [self._client.submit(add, *each, pure=False) for each in runs]
        return add(*self._client.gather(tasks))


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
