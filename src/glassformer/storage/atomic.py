"""Writing a file so that a failure leaves the old one as it was."""

import errno
import os
import shutil
import signal
import stat
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from glassformer.common.errors import InputError

ENDING_SIGNALS = [x for x in signal.Signals if x.name in ("SIGTERM", "SIGHUP")]
"""A request to stop, and a terminal that has closed. Windows lacks the second."""

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_destination(path: str | os.PathLike[str]) -> None:
    target = Path(os.path.realpath(path))
    # Both, since a link to a pipe resolves to a name that does not exist.
    if any(each.exists() and not each.is_file() for each in (Path(path), target)):
        raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds.

    Only a kill that cannot be caught leaves the temporary file behind.
    """
    check_destination(path)
    target = Path(path).resolve()
    # The suffix stays, since some writers choose their format by it.
    temporary = target.with_name(f".partial-{uuid.uuid4().hex}{target.suffix}")
    try:
        with _removed_if_ended(temporary):
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except OSError as error:
        if error.errno in _NO_ROOM or error.filename == str(temporary):
            raise OSError(error.errno, os.strerror(error.errno or 0), str(path)) from error
        raise
    finally:
        _remove(temporary)


@contextmanager
def _removed_if_ended(temporary: Path) -> Iterator[None]:
    """A signal that would end the process still does, but the file goes first."""

    def end(number: int, _: object) -> None:
        _remove(temporary)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    with catching([x for x in ENDING_SIGNALS if signal.getsignal(x) == signal.SIG_DFL], end):
        yield


@contextmanager
def catching(signals: Sequence[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    """Only the main thread can catch a signal, so in another this does nothing."""
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in signals if is_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def _remove(temporary: Path) -> None:
    with suppress(OSError):  # it may be absent
        temporary.chmod(stat.S_IWRITE)  # Windows does not remove a read-only file
    temporary.unlink(missing_ok=True)
