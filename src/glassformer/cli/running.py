"""Running a command, so that a user's mistake ends in one plain message."""

import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cyclopts import CycloptsError

from glassformer.cli.app import app
from glassformer.cli.console import fail, note
from glassformer.common.errors import InputError, InputWarning

_FAILED, _MISUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    try:
        with _warnings_as_notes(), _termination_as_interrupt():
            command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
            command(*bound.args, **bound.kwargs)
            sys.stdout.flush()
    except CycloptsError as error:
        return fail(f"{error} See --help.", _MISUSED)
    except InputError as error:
        return fail(str(error), _FAILED)
    except BrokenPipeError:
        _drop_unwritable_output()
        return _PIPE_CLOSED
    except OSError as error:
        _drop_unwritable_output()
        place = f": {error.filename}" if error.filename else ""
        return fail(f"{error.strerror or error}{place}", _FAILED)
    except MemoryError:
        return fail("There is not enough memory. Use fewer rows or columns.", _FAILED)
    except KeyboardInterrupt:
        return fail("Interrupted.", _INTERRUPTED)
    return 0


def _drop_unwritable_output() -> None:
    """Or exiting would try to write it again, and fail with a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _warnings_as_notes() -> Iterator[None]:
    """Show each warning once, without a place in the source."""
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            note(str(message))

    with warnings.catch_warnings():
        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = show
        yield


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """So that a terminated command also removes its temporary files."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
