"""Collecting warnings, so that a model or a page can keep them as notes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_kept: ContextVar[list[str] | None] = ContextVar("kept", default=None)


@contextmanager
def keeping_notes() -> Iterator[list[str]]:
    """Yield a list that gains each distinct warning, whatever the caller's filters do with it."""
    notes: list[str] = []
    token = _kept.set(notes)
    try:
        yield notes
    finally:
        _kept.reset(token)


def kept_notes() -> tuple[str, ...]:
    """Those so far."""
    return tuple(_kept.get() or ())


def keep_note(message: str) -> None:
    if (notes := _kept.get()) is not None and message not in notes:
        notes.append(message)
