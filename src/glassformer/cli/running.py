"""Running a command, so that a user's mistake ends in one plain message."""

import atexit
import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache

from cyclopts import CycloptsError

from glassformer.cli.app import app
from glassformer.cli.console import fail, note, outlasting_the_pipe, standard_output
from glassformer.cli.predict import predict
from glassformer.common.errors import InputError
from glassformer.common.memory import is_out_of_memory
from glassformer.common.messages import shown_by
from glassformer.common.notes import keeping_notes
from glassformer.storage.atomic import ENDING_SIGNALS, catching

_FAILED, _MISUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. A command may return one of its own."""
    try:
        with (
            _warnings_as_notes(arguments is None),
            keeping_notes(),
            _termination_as_interrupt(),
            outlasting_the_pipe(),
        ):
            command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
            if arguments is None and command is predict:  # the process is ours, and may be short
                _collect_garbage_rarely()
            status = command(*bound.args, **bound.kwargs)
            with standard_output() as stream:
                stream.flush()
    except CycloptsError as error:
        return fail(f"{error} See --help.", _MISUSED)
    except BrokenPipeError:
        _drop_unwritable_output()
        return _PIPE_CLOSED
    except (Exception, KeyboardInterrupt) as error:
        if (cause := _cause(error)) is None:
            raise
        failure = _INTERRUPTED if isinstance(error, KeyboardInterrupt) else _FAILED
        _drop_unwritable_output()
        with suppress(OSError):  # the terminal may have closed
            fail(_with_notes(cause, error), failure)
        return failure
    return status if isinstance(status, int) else 0


def _collect_garbage_rarely() -> None:
    """Imports make many objects and no garbage. Searching them is a fifth of a short command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _cause(error: BaseException) -> str | None:
    """None for a fault in the program, which keeps its traceback."""
    if isinstance(error, InputError):
        return str(error)
    if is_out_of_memory(error):
        return "There is not enough memory. Use fewer rows or columns."
    if isinstance(error, BrokenExecutor):
        return "A worker process was killed, most likely for lack of memory. Try --n-jobs 1."
    if isinstance(error, OSError):
        return f"{error.strerror or error}" + (f": {error.filename}" if error.filename else "")
    return "Interrupted." if isinstance(error, KeyboardInterrupt) else None


def _with_notes(cause: str, error: BaseException) -> str:
    notes = getattr(error, "__notes__", ())
    return " ".join([f"{cause.rstrip('.')}.", *notes]) if notes else cause


def _drop_unwritable_output() -> None:
    """Or exiting would try to write it again, and fail with a traceback."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _warnings_as_notes(owns_process: bool) -> AbstractContextManager[None]:
    """Show each warning once, without a place in the source."""
    show = cache(note)
    if owns_process:  # those of other libraries and threads too
        warnings.showwarning = lambda message, *_, **__: show(str(message))
    return shown_by(show)


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """So that a command that is told to end also stops its workers and removes its files."""

    def interrupt(*_: object) -> None:
        for number in caught:  # a closing terminal signals twice, which would cut the tidying short
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    # nohup has asked that SIGHUP be ignored.
    caught = [number for number in ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    with catching(caught, interrupt):
        yield
