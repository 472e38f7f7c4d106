"""A text file's bytes as blocks of whole lines in UTF-8, whatever its encoding."""

import codecs
import itertools
import re
from collections.abc import Callable, Iterator

from glassformer.common.errors import InputError
from glassformer.common.messages import quote, warn
from glassformer.data.frames.limits import MAX_LINE_BYTES

Pieces = Callable[[], Iterator[bytes]]
"""Gives all of a file's bytes, each time that it is called."""

_WESTERN = "Windows-1252"
_ACCENTED_WORD = re.compile(rb"[A-Za-z]{0,20}+[\x80-\xff][A-Za-z\x80-\xff]*")
_WORDS_SAMPLED = 20
_NAME_IT = "Give its encoding, as in --encoding windows-1250, or save it as UTF-8."


def text_blocks(pieces: Pieces, encoding: str | None) -> Pieces:
    codec = encoding or _find_encoding(pieces)
    return lambda: _whole_lines(map(_checked, _as_utf8(pieces(), codec)))


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError) as error:
        raise InputError(
            f"There is no encoding {quote(encoding)}. Some are utf-8, windows-1251 and gbk."
        ) from error


def marking_last(pieces: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    piece = next(pieces, None)
    while piece is not None:
        following = next(pieces, None)
        yield piece, following is None
        piece = following


def _find_encoding(pieces: Pieces) -> str:
    """The first block that is not UTF-8 stands for the file, which may not fit in memory.

    Any bytes pass for Latin-1, so that means "not Unicode", and no code page is guessed.
    """
    from bs4.dammit import UnicodeDammit  # slow to import

    for block in _whole_lines(pieces()):
        whole = block + b"\0" * (-len(block) % 4)  # in UTF-16, a block may stop within its line end
        found = UnicodeDammit(whole, user_encodings=["utf-8", "latin-1"]).original_encoding
        if found and found != "utf-8":
            return _announced_western(pieces) if found == "latin-1" else found
    return "utf-8"


def _announced_western(pieces: Pieces) -> str:
    """Bytes do not tell one code page from another, but a word shows a person whether it is so."""
    blocks = itertools.filterfalse(bytes.isascii, map(_checked, _whole_lines(pieces())))
    found = (match[0] for block in blocks for match in _ACCENTED_WORD.finditer(block))
    words = list(dict.fromkeys(itertools.islice(found, _WORDS_SAMPLED)))
    if words[0].decode(errors="ignore").encode() == words[0]:
        raise InputError(f"It is not text in one encoding: only a part of it is UTF-8. {_NAME_IT}")
    sample = ", ".join(quote(word.decode(_WESTERN, errors="replace")) for word in words[:3])
    warn(
        f"The file is not Unicode, so it is read as {_WESTERN}.",
        f"It holds {sample}. If that is garbled, give --encoding, such as windows-1251 or gbk.",
    )
    return _WESTERN


def _as_utf8(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    try:
        for number, text in enumerate(codecs.iterdecode(pieces, encoding)):
            yield (text if number else text.removeprefix("\ufeff")).encode()
    except UnicodeError as error:
        raise InputError(f"It is not text in {encoding} throughout. {_NAME_IT}") from error


def _checked(text: bytes) -> bytes:
    if b"\0" in text:
        raise InputError(
            "It holds NUL bytes, so it is not text, unless it needs --encoding utf-16-le. "
            "Nor is it Parquet, a workbook, or a Stata, SPSS or SAS data set."
        )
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
