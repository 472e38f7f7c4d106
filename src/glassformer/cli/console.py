"""Printing. Results go to standard output, and notes and errors to standard error."""

import errno
import math
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import IO

from glassformer.common.notes import keep_note

_lost_lines: ContextVar[list[str] | None] = ContextVar("lost_lines", default=None)


def say(line: str = "", style: str = "") -> None:
    try:
        with standard_output() as stream:
            _write(stream, (line, style))
    except BrokenPipeError:
        if (lost := _lost_lines.get()) is None:
            raise
        lost.append(line)


@contextmanager
def outlasting_the_pipe() -> Iterator[None]:
    """A closed pipe is raised only at the end, since a command may still have files to write."""
    lost: list[str] = []
    token = _lost_lines.set(lost)
    try:
        yield
    finally:
        _lost_lines.reset(token)
    if lost:
        raise BrokenPipeError


def note(message: str) -> None:
    with suppress(BrokenPipeError):
        _write(sys.stderr, ("Note: ", "yellow"), (message, ""))


def caution(message: str) -> None:
    """A note that any page of this command shows too. It must quote no cell."""
    keep_note(message)
    note(message)


def fail(message: str, status: int) -> int:
    _write(sys.stderr, ("Error: ", "bold red"), (message, ""))
    return status


@contextmanager
def standard_output() -> Iterator[IO[str]]:
    """For writing to it. Windows reports a pipe whose reader has gone as an invalid argument."""
    try:
        yield sys.stdout
    except OSError as error:
        if error.errno == errno.EINVAL and error.filename is None:
            raise BrokenPipeError from error
        raise


def as_typed(*words: object) -> str:
    """Part of a command, quoted for this system's shell."""
    return " ".join(map(_for_windows if sys.platform == "win32" else shlex.quote, map(str, words)))


def show_rows(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Aligned columns, the first to the left. Nothing is cut to fit the terminal."""
    from rich.cells import cell_len

    lines = [[_printable(_cell(cell)) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [line[0] + gaps[0], *map(str.__add__, gaps[1:], line[1:])]
        say("  " + "  ".join(cells), style="dim" if header and number == 0 else "")


def _for_windows(word: str) -> str:
    """cmd knows only double quotes. Backslashes count as escapes only before one."""
    if re.fullmatch(r"[\w\-./\\:+]+", word):
        return word
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return "-"
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:#.4g}"


def _printable(text: str) -> str:
    """Escape control characters, so that a file's text cannot drive the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _write(stream: IO[str], *parts: tuple[str, str]) -> None:
    """One line, of words with a style each."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    styled = [
        (_printable(words).encode(encoding, "backslashreplace").decode(encoding), style)
        for words, style in parts
    ]
    if not any(style for _, style in styled):  # rich is slow to import
        print("".join(words for words, _ in styled), file=stream, flush=True)
        return
    from rich.console import Console
    from rich.text import Text

    # On a closed pipe rich would end the process, so it only renders.
    with (console := Console(file=stream, soft_wrap=True)).capture() as rendered:
        console.print(Text.assemble(*styled))
    print(rendered.get(), end="", file=stream, flush=True)
