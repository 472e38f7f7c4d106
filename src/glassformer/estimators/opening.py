"""Opening a file that may hold a model or a card."""

import os
from pathlib import Path
from typing import Any

from glassformer.estimators.card import Card
from glassformer.estimators.loading import load

_CARDS = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xlsm", ".xls", ".ods")


def open_model(path: str | os.PathLike[str]) -> Any:
    """An estimator, or a Card if the file's name is that of a table and it holds no model."""
    if Path(path).suffix.lower() not in _CARDS or _holds_a_model(Path(path)):
        return load(path)
    return Card.read(path)


def _holds_a_model(path: Path) -> bool:
    """A model file starts with the 8-byte length of its JSON header, and then that header."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(9)[5:] == b"\0\0\0{"
