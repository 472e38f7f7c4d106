"""Checking where a result will go, before the work that makes it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from glassformer.common.errors import InputError
from glassformer.storage.atomic import check_destination


def check_output(path: Path, *inputs: Path | None) -> None:
    check_destination(path)
    folder = Path(os.path.realpath(path)).parent
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder {folder} is read-only.")
    if path.exists() and any(given and given.exists() and path.samefile(given) for given in inputs):
        raise InputError(f"Cannot write {path}: it is also an input. Choose another --out.")


def check_fit_outputs(out: Path, report: Path | None, *inputs: Path | None) -> None:
    check_output(out, *inputs)
    if report is None:
        return
    files = {os.path.realpath(path) for path in (out, *inputs) if path is not None}
    if os.path.realpath(report) in files:
        raise InputError(f"Cannot write {report}: the fit uses that file. Choose another --report.")
    check_output(report, *inputs)


@contextmanager
def after_saving(model: Path) -> Iterator[None]:
    """For work that follows a fit, so that its failure does not read as the loss of the model."""
    try:
        yield
    except BaseException as error:
        error.add_note(f"The model was saved to {model}.")
        raise
