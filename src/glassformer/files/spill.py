"""A disk cache of parsed cells, since a large file is read in several passes."""

import tempfile
import weakref
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa

_MOST_BYTES = 2**31


class Spill:
    """Tables in a temporary file with no name, so that not even a kill leaves it behind.

    It only saves time. So it gives up, and frees its space, when it is too large or a write fails.
    """

    def __init__(self) -> None:
        self.is_complete = True
        self._file: Any = None
        self._extents: list[tuple[int, int]] = []

    def add(self, table: pa.Table) -> None:
        if not self.is_complete:
            return
        try:
            self._file = self._file or self._opened()
            start = self._file.tell()
            self.is_complete = start + table.nbytes <= _MOST_BYTES
            if self.is_complete:
                with pa.ipc.new_stream(self._file, table.schema) as writer:
                    writer.write_table(table)
                self._file.flush()
                self._extents.append((start, self._file.tell() - start))
        except OSError:
            self.is_complete = False
        if not self.is_complete and self._file is not None:
            self._file.raw.close()  # with no flush, which could fail again

    def __iter__(self) -> Iterator[pa.Table]:
        for start, size in self._extents:
            buffer = pa.allocate_buffer(size)
            self._file.seek(start)  # another pass may have moved it
            self._file.readinto(memoryview(buffer))
            yield pa.ipc.open_stream(buffer).read_all()

    def _opened(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
