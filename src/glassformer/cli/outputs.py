"""Checking where a result will go, before the work that makes it."""

import os
from pathlib import Path

from glassformer.errors import InputError


def check_output(path: Path, *inputs: Path | None) -> None:
    folder = Path(os.path.realpath(path)).parent
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: the folder {folder} does not exist.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder {folder} is read-only.")
    if path.exists() and any(given and given.exists() and path.samefile(given) for given in inputs):
        raise InputError(f"Cannot write {path}: it is also an input. Choose another --out.")
