"""Wording shared by messages about the input."""

import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path

from glassformer.common.errors import InputWarning
from glassformer.common.notes import keep_note

_LONGEST_QUOTE = 60

_show: ContextVar[Callable[[str], None] | None] = ContextVar("show", default=None)


def quote(value: object) -> str:
    """A user's value, cut short and with control characters escaped."""
    if isinstance(value, str) and len(value) > _LONGEST_QUOTE:
        value = value[:_LONGEST_QUOTE] + "…"
    return repr(value)


def listing(values: Sequence[object], most: int = 5) -> str:
    shown = ", ".join(quote(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def one_line(error: BaseException) -> str:
    """Another library's message, fit to end one of ours."""
    words = "".join(c if c.isprintable() else " " for c in str(error)[:200]).split()
    return " ".join(words).rstrip(".") + "."


def warn(message: str, cells: str = "") -> None:
    """Give an InputWarning that points at the caller's code, not at ours.

    A model keeps `message` as a note, so that holds columns and counts only. Whatever quotes the
    data goes in `cells`, which is shown and not kept.
    """
    shown, show = f"{message} {cells}".rstrip(), _show.get()
    if show is not _drop:
        keep_note(message)
    if show is None:
        warnings.warn(shown, InputWarning, stacklevel=_frames_inside_package())
    else:
        show(shown)


@contextmanager
def shown_by(show: Callable[[str], None]) -> Iterator[None]:
    """In this thread alone, `warn` hands its words to `show`. Python's filters are global."""
    token = _show.set(show)
    try:
        yield
    finally:
        _show.reset(token)


def quietly() -> AbstractContextManager[None]:
    """In this thread alone, `warn` neither shows nor keeps anything."""
    return shown_by(_drop)


def _drop(message: str) -> None:
    pass


def _frames_inside_package() -> int:
    package = str(Path(__file__).parents[1])
    frame, count = inspect.currentframe(), 0
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, count = frame.f_back, count + 1
    return count


def short(text: object, longest: int = 40) -> str:
    """A user's text on one short line."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    return line if len(line) <= longest else line[: longest - 1] + "…"


def number(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:z.{digits}g}"
