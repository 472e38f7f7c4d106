"""A text file's bytes as blocks of whole lines in UTF-8, whatever its encoding."""

import codecs
from collections.abc import Callable, Iterator

from glassformer.common.errors import InputError
from glassformer.data.frames.limits import MAX_LINE_BYTES

Pieces = Callable[[], Iterator[bytes]]
"""Gives all of a file's bytes, each time that it is called."""


def text_blocks(pieces: Pieces) -> Pieces:
    """The first block that is more than ASCII stands for the file, which may not fit in memory."""
    if all(piece.isascii() for piece in pieces()):
        return lambda: _whole_lines(map(_checked, pieces()))
    from bs4.dammit import UnicodeDammit  # slow to import

    sample = next(block for block in _whole_lines(pieces()) if not block.isascii())
    sample += b"\0" * (-len(sample) % 4)  # in UTF-16, a block may stop halfway through its line end
    encoding = UnicodeDammit(sample, user_encodings=["utf-8", "windows-1252"]).original_encoding
    return lambda: _whole_lines(map(_checked, _as_utf8(pieces(), encoding or "utf-8")))


def marking_last(pieces: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    piece = next(pieces, None)
    while piece is not None:
        following = next(pieces, None)
        yield piece, following is None
        piece = following


def _as_utf8(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    try:
        for number, text in enumerate(codecs.iterdecode(pieces, encoding)):
            yield (text if number else text.removeprefix("\ufeff")).encode()
    except UnicodeError as error:
        raise InputError(
            f"It is not text in one encoding: only a part of it is {encoding}. Save it as UTF-8."
        ) from error


def _checked(text: bytes) -> bytes:
    if b"\0" in text:
        raise InputError("It holds NUL bytes, so it is not text. Nor is it Parquet or a workbook.")
    return text


def _whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece, is_last in marking_last(pieces):
        if is_last:
            yield (rest + piece).removesuffix(b"\x1a")  # how DOS ends a file
            return
        # A carriage return at the very end may be half of a line end.
        end = piece.rfind(b"\n") + 1
        end = max(end, piece.rfind(b"\r", end, -1) + 1)
        if end:
            yield b"".join([rest, memoryview(piece)[:end]])
        if len(rest := piece[end:] if end else rest + piece) > MAX_LINE_BYTES:
            raise InputError(f"It has a line over the limit of {MAX_LINE_BYTES // 2**20} MB.")
