"""Detecting a file's format from its content, and opening it."""

import gzip
import io
import itertools
import os
import shutil
import stat
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, cast

from glassformer.common.errors import InputError, NoRows
from glassformer.common.memory import raise_if_out_of_memory
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Notation, cell_text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.limits import MAX_FILE_BYTES
from glassformer.data.spelling.dates import check_date_format
from glassformer.files.blocks import Pieces, check_encoding, text_blocks
from glassformer.files.decimal_mark import find_decimal_mark
from glassformer.files.delimited import read_delimited
from glassformer.files.options import FileOptions
from glassformer.files.statistical import read_statistical, statistical_format
from glassformer.files.workbook import read_workbook

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1\x15"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PIECE_BYTES = 2**23
_SIGNATURE_BYTES = 32
_NO_OPTIONS = FileOptions()

_Found = tuple[Chunks, str | None]  # the rows, and any delimiter


def read_frame(path: str | os.PathLike[str], options: FileOptions = _NO_OPTIONS) -> Frame:
    """Read CSV, TSV, Parquet, a workbook, or a Stata, SPSS or SAS data set, gzipped or not."""
    return read_with_places(path, options)[0]


def read_with_places(
    path: str | os.PathLike[str], options: FileOptions
) -> tuple[Frame, Callable[[int], str] | None]:
    """With where each row is in the file, for a message. Parquet has no such places."""
    _check_options(options)
    with _naming(path), Path(path).open("rb") as file:
        found = _read_whole(_contents(file), Path(path), options)
        return replace(_with_notation(found, options).first, index=None), found[0].place


@contextmanager
def open_chunks(
    path: str | os.PathLike[str], options: FileOptions = _NO_OPTIONS
) -> Iterator[Chunks]:
    """What `read_frame` gives, in chunks and at any size. Only text and Parquet stream."""
    _check_options(options)
    with ExitStack() as stack:
        with _naming(path):
            file = stack.enter_context(Path(path).open("rb"))
            chunks = _with_notation(_read_in_chunks(file, Path(path), options, stack), options)

        def read() -> Iterator[Frame]:
            with _naming(path):
                yield from chunks

        yield Chunks(read, chunks.n_rows)


def _check_options(options: FileOptions) -> None:
    if options.date_format is not None:
        check_date_format(options.date_format)
    if options.encoding is not None:
        check_encoding(options.encoding)


@contextmanager
def _naming(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        kind = NoRows if isinstance(error, NoRows) else InputError
        raise kind(f"Cannot read {path}. {error}") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}. Its gzip data is damaged: {error}.") from error
    except OSError as error:
        raise_if_out_of_memory(error, "read the file")
        raise InputError(f"Cannot read {path}. {error.strerror}.") from error


def _with_notation(found: _Found, options: FileOptions) -> Chunks:
    chunks, delimiter = found
    if not chunks.n_rows:
        raise NoRows("It has no rows of data.")
    given = Notation(options.decimal, decimal_from="flag")
    mark = given if options.decimal else find_decimal_mark(chunks, delimiter)
    notation = replace(mark, na=tuple(map(cell_text, options.na)), date_format=options.date_format)
    return chunks.changed(lambda frame: replace(frame, notation=notation, header=frame.names))


def _read_whole(data: bytes, path: Path, options: FileOptions) -> _Found:
    if not data:
        raise InputError("It is empty.")
    if data.startswith(_WORKBOOKS):
        return read_workbook(data, options), None
    is_parquet = data.startswith(_PARQUET) or data[:4] == data[-4:] == _PARQUET[:4]
    _check_not_workbook(options, is_text=not (is_parquet or statistical_format(data)))
    if statistical_format(data):
        return read_statistical(data, path, options), None
    if is_parquet:
        from glassformer.files.parquet import read_parquet  # slow to import

        return read_parquet(data), None
    text = b"".join(text_blocks(lambda: iter([data]), options.encoding)())
    return read_delimited(lambda: iter([text]), options)


def _check_not_workbook(options: FileOptions, is_text: bool) -> None:
    if options.sheet is not None:
        raise InputError("--sheet is for workbooks, and this file is not one.")
    if options.skip_rows and not is_text:
        raise InputError("--skip-rows is for text files and workbooks, and this file is neither.")


def _read_in_chunks(file: IO[bytes], path: Path, options: FileOptions, stack: ExitStack) -> _Found:
    mode = os.fstat(file.fileno()).st_mode
    if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):  # a pipe can be read only once
        file = _copied(file, stack)
    elif not stat.S_ISREG(mode):
        return _read_whole(_contents(file), path, options)
    unpacked = _unpacked(file)
    start = _start_of(unpacked)
    if not start or start.startswith(_WORKBOOKS) or statistical_format(start):
        return _read_whole(_contents(file), path, options)
    is_parquet = start.startswith(_PARQUET) or start[:4] == _PARQUET[:4] == _end_of(unpacked)
    _check_not_workbook(options, is_text=not is_parquet)
    if is_parquet:
        from glassformer.files.parquet import read_parquet_in_chunks

        return read_parquet_in_chunks(file if unpacked is file else _copied(unpacked, stack)), None
    return read_delimited(text_blocks(_pieces_of(unpacked, file), options.encoding), options)


def _pieces_of(unpacked: IO[bytes], file: IO[bytes]) -> Pieces:
    version = _version_of(file)

    def pieces() -> Iterator[bytes]:
        for start in itertools.count(0, _PIECE_BYTES):
            unpacked.seek(start)  # another pass may have moved it
            piece = unpacked.read(_PIECE_BYTES)
            if _version_of(file) != version:
                raise InputError("It changed while it was being read.")
            if not piece:
                return
            yield piece

    return pieces


def _copied(source: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """A temporary file with no name, so that not even a kill leaves it behind."""
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(source, copy)
    copy.seek(0)
    return copy


def _unpacked(file: IO[bytes]) -> IO[bytes]:
    is_packed = _start_of(file).startswith(_GZIP)
    return cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb")) if is_packed else file


def _start_of(file: IO[bytes]) -> bytes:
    start = file.read(_SIGNATURE_BYTES)
    file.seek(0)
    return start


def _end_of(file: IO[bytes]) -> bytes:
    file.seek(file.seek(0, os.SEEK_END) - 4)
    end = file.read()
    file.seek(0)
    return end


def _version_of(file: IO[bytes]) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns


def _contents(file: IO[bytes]) -> bytes:
    size = os.fstat(file.fileno()).st_size  # 0 for a pipe
    _check_size(size)
    data = file.read() if size else _read_within_limit(file)
    return _read_within_limit(_unpacked(io.BytesIO(data))) if data.startswith(_GZIP) else data


def _read_within_limit(file: IO[bytes]) -> bytes:
    pieces, size = [], 0
    while piece := file.read(2**24):
        pieces.append(piece)
        _check_size(size := size + len(piece))
    return b"".join(pieces)


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_FILE_BYTES:
        raise InputError(f"It holds more than the limit of {MAX_FILE_BYTES / 2**30:g} GB.")
