"""Working on a large table's columns side by side. NumPy and Arrow release the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

import pyarrow as pa

_FEWEST_ROWS = 200_000
_MOST_THREADS = 8

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def on_threads(count: int) -> Iterator[None]:
    """Within this, `map_chunks` uses so many threads. Otherwise it uses one."""
    with ThreadPoolExecutor(count) as pool:
        token = _pool.set(pool if count > 1 else None)
        try:
            yield
        finally:
            _pool.reset(token)


def map_chunks(
    work: Callable[[Item], Result], items: Iterable[Item], n_rows: int
) -> Iterator[Result]:
    """Like `map`, on the threads of a fit."""
    pool = _pool.get()
    return map(work, items) if pool is None or n_rows < _FEWEST_ROWS // 4 else pool.map(work, items)


def map_columns(
    work: Callable[[Item], Result], items: Iterable[Item], n_rows: int
) -> Iterator[Result]:
    """Like `map`. It uses as many threads as Arrow does, which OMP_NUM_THREADS limits."""
    n_threads = min(pa.cpu_count(), _MOST_THREADS)
    if n_rows < _FEWEST_ROWS or n_threads == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(n_threads) as pool:
        # Each item gets the caller's context, which says where its warnings are noted.
        context = copy_context()
        yield from pool.map(lambda item: context.copy().run(work, item), items)
