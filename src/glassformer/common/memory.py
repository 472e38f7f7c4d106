"""Recognising out-of-memory errors, which each library reports in its own way."""

import errno
import re

_SIGNS = re.compile(
    r"out of memory|(can't|cannot|failed to) allocate|not enough memory|bad_alloc", re.IGNORECASE
)


def is_out_of_memory(error: BaseException) -> bool:
    """torch raises a RuntimeError, and Arrow at times an OSError."""
    if isinstance(error, OSError) and error.errno is not None:
        return error.errno == errno.ENOMEM
    if isinstance(error, RuntimeError | OSError):
        return _SIGNS.search(str(error)) is not None
    return isinstance(error, MemoryError)


def raise_if_out_of_memory(error: BaseException, work: str) -> None:
    """Call this before blaming an error on a file."""
    if is_out_of_memory(error):
        raise MemoryError(f"There is not enough memory to {work}.") from error
