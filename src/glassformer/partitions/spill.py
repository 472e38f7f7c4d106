"""Arrays that wait in a temporary file. It has no name, so not even a kill leaves it behind."""

import mmap
import tempfile
import threading
import weakref
from collections.abc import Callable

import numpy as np

_ALIGNMENT = 64


class Spill:
    """The file goes with the last array that was put in it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, array: np.ndarray) -> Callable[[], np.ndarray]:
        """Keep it, and give the function that fetches it."""
        array = np.ascontiguousarray(array)
        shape, dtype, size = array.shape, array.dtype, array.nbytes
        with self._lock:
            self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
            start = self._file.tell()
            self._file.write(array.data)
            self._file.flush()

        def fetch() -> np.ndarray:
            skipped = start % mmap.ALLOCATIONGRANULARITY
            pages = mmap.mmap(
                self._file.fileno(), skipped + size, access=mmap.ACCESS_COPY, offset=start - skipped
            )
            return np.ndarray(shape, dtype, pages, skipped)

        return fetch
