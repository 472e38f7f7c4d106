"""Threads for columns and chunks of rows. NumPy, Arrow and the kernels release the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from typing import TypeVar

import pyarrow as pa

_FEWEST_ROWS, _FEWEST_FOR_A_NEW_POOL = 25_000, 200_000
_MOST_THREADS = 8

Item = TypeVar("Item")
Result = TypeVar("Result")

_map: ContextVar[Callable[..., Iterator]] = ContextVar("map")


@contextmanager
def on_threads(count: int) -> Iterator[None]:
    """Within this, `map_chunks` and `map_columns` use so many threads."""
    with ThreadPoolExecutor(count) as pool:
        token = _map.set(partial(_map_on, pool) if count > 1 else map)
        try:
            yield
        finally:
            _map.reset(token)


def map_chunks(
    work: Callable[[Item], Result], items: Iterable[Item], n_rows: int
) -> Iterator[Result]:
    """Like `map`, on the threads of a fit. Outside one it uses one thread."""
    return (_map.get(map) if n_rows >= _FEWEST_ROWS else map)(work, items)


def map_columns(
    work: Callable[[Item], Result], items: Iterable[Item], n_rows: int
) -> Iterator[Result]:
    """The same, but outside a fit it uses Arrow's thread count, which OMP_NUM_THREADS limits."""
    count = min(pa.cpu_count(), _MOST_THREADS)
    if _map.get(None) or n_rows < _FEWEST_FOR_A_NEW_POOL or count == 1:
        yield from map_chunks(work, items, n_rows)
        return
    with ThreadPoolExecutor(count) as pool:
        yield from _map_on(pool, work, items)


def _map_on(
    pool: ThreadPoolExecutor, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    # Each item gets the caller's context, which says where its warnings are noted.
    context = copy_context()
    context.run(_map.set, map)  # a thread that waited for its own pool could wait for ever
    return pool.map(lambda item: context.copy().run(work, item), items)
