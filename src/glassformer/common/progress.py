"""A progress bar on standard error, for work that takes a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_LONGEST_SILENCE = 60

Progress = Callable[[float, str], None]
"""Takes the fraction of the work that is done, and a few words on where it stands."""


def stay_quiet(fraction: float, status: str) -> None:
    """The progress of work that nobody watches."""


class Passes:
    """A progress that also says how many passes over the rows have begun."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._count, self._last = progress, 0, (0.0, "reading the rows")

    def __call__(self, fraction: float, status: str) -> None:
        self._last = fraction, status
        self._progress(fraction, f"{status}, pass {self._count:,}" if self._count else status)

    def count(self) -> None:
        self._count += 1
        self(*self._last)


@contextmanager
def progress_bar(title: str, *, show: bool) -> Iterator[Progress]:
    """Yield a function that draws a bar on a terminal, and writes a line now and then in a log."""
    if not show:
        yield stay_quiet
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    console = Console(stderr=True)
    if not console.is_terminal:
        yield _line_writer(title, _log)
        return
    columns = (title, BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), "{task.description}")
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=1.0)
        yield lambda fraction, status: bar.update(task, completed=fraction, description=status)


def _log(line: str) -> None:
    """The work goes on if the log's reader has gone, where rich would end the process."""
    with suppress(BrokenPipeError):
        print(line, file=sys.stderr, flush=True)


def _line_writer(title: str, write: Callable[[str], None]) -> Progress:
    last_tenth, last_time = -1, time.monotonic()

    def progress(fraction: float, status: str) -> None:
        nonlocal last_tenth, last_time
        if int(fraction * 10) > last_tenth or time.monotonic() > last_time + _LONGEST_SILENCE:
            last_tenth, last_time = int(fraction * 10), time.monotonic()
            write(f"{title} {fraction:4.0%}  {status}")

    return progress
