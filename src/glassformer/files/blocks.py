"""A text file's bytes as blocks of whole lines in UTF-8, whatever its encoding."""

import codecs
from collections.abc import Callable, Iterator

from bs4.dammit import EncodingDetector, UnicodeDammit

from glassformer.common.errors import InputError
from glassformer.data.frames.limits import MAX_LINE_BYTES

Pieces = Callable[[], Iterator[bytes]]
"""Gives all of a file's bytes, each time that it is called."""

_USUAL_ENCODINGS = ["utf-8", "windows-1252"]


def text_blocks(pieces: Pieces) -> Pieces:
    first = next(pieces())
    unmarked, marked_as = EncodingDetector.strip_byte_order_mark(first[:4])
    n_skipped = len(first[:4]) - len(unmarked)

    def text() -> Iterator[bytes]:
        for number, piece in enumerate(pieces()):
            yield piece if number else piece[n_skipped:]

    encoding = _find_encoding(text, marked_as)
    return lambda: _whole_lines(_as_utf8(text(), encoding))


def marking_last(pieces: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    piece = next(pieces, None)
    while piece is not None:
        following = next(pieces, None)
        yield piece, following is None
        piece = following


def _find_encoding(text: Pieces, marked_as: str | None) -> str | None:
    """The first that fits the whole file. None is for UTF-8, which needs no change."""
    for encoding in filter(None, [marked_as, *_USUAL_ENCODINGS]):
        misfit = _first_misfit(text(), encoding)
        if misfit is None:
            return None if encoding == "utf-8" else encoding
    guess = UnicodeDammit(misfit or b"", user_encodings=_USUAL_ENCODINGS)
    return guess.original_encoding or "utf-8"


def _first_misfit(pieces: Iterator[bytes], encoding: str) -> bytes | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    for piece, is_last in marking_last(pieces):
        if encoding in _USUAL_ENCODINGS and piece.isascii() and not decoder.getstate()[0]:
            continue  # a large piece is slow to copy
        try:
            decoder.decode(piece, is_last)
        except UnicodeError:
            return piece
    return None


def _as_utf8(pieces: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")(errors="replace")
    for piece, is_last in marking_last(pieces):
        text = decoder.decode(piece, is_last).encode(errors="replace") if encoding else piece
        if b"\0" in text:
            raise InputError(
                "It holds NUL bytes, so it is not text. Nor is it Parquet or a workbook."
            )
        yield text


def _whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece, is_last in marking_last(pieces):
        text = rest + piece
        if is_last:
            yield text.removesuffix(b"\x1a")  # how DOS ends a file
            return
        # A carriage return at the very end may be half of a line end.
        end = 1 + max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1))
        if end:
            yield text[:end]
        if len(rest := text[end:]) > MAX_LINE_BYTES:
            raise InputError(f"It has a line over the limit of {MAX_LINE_BYTES // 2**20} MB.")
