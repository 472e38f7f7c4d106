"""Runs commands that meet a fault in the middle of a write. Start it with `python faulty.py`.

Each line of input is JSON: a command, a fault and a file size. The system stops the write that
would pass that size, with a signal whose handling makes the fault. A command with no fault runs
here, and the others in a fork, so that libraries are imported only once.
"""

import contextlib
import faulthandler
import io
import json
import os
import resource
import signal
import sys
import traceback

from glassformer.cli import main


def sending(number):
    def send(*_):
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        signal.raise_signal(number)

    return send


HANDLERS = {
    "kill": signal.SIG_DFL,
    "full disk": signal.SIG_IGN,
    "Ctrl-C": sending(signal.SIGINT),
    "closed terminal": sending(signal.SIGHUP),
}


def status_of(command):
    """An uncaught error fails one test, with its traceback. It must not end the process."""
    try:
        return main(command.split())
    except BaseException:
        traceback.print_exc()
        return os.EX_SOFTWARE


def run_plainly(command):
    with contextlib.redirect_stdout(said := io.StringIO()), contextlib.redirect_stderr(said):
        return status_of(command), said.getvalue()


def run_with_fault(command, fault, size):
    """The exit status and all that was printed."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        for stream in (1, 2):
            os.dup2(writer, stream)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, HANDLERS[fault])
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        status = status_of(command)
        sys.stdout.flush()
        os._exit(status)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        said = pipe.read()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), said


if __name__ == "__main__":
    faulthandler.enable()
    for command, fault, size in map(json.loads, sys.stdin):
        result = run_with_fault(command, fault, size) if fault else run_plainly(command)
        print(json.dumps(result), flush=True)
