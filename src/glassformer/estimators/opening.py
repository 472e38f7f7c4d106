"""Opening a file that may hold a model or a card."""

import os
from pathlib import Path
from typing import Any

from glassformer.estimators.scorer import Scorer

_CARDS = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xlsm", ".xls", ".ods")


def open_model(path: str | os.PathLike[str]) -> Any:
    """An estimator, or a Card if the file's name is that of a table and it holds no model."""
    from glassformer.estimators.card import Card
    from glassformer.estimators.loading import load

    return Card.read(path) if _is_card(Path(path)) else load(path)


def open_to_score(path: str | os.PathLike[str]) -> Any:
    """As `open_model`, with a Scorer in place of an estimator."""
    return open_model(path) if _is_card(Path(path)) else Scorer.read(path)


def _is_card(path: Path) -> bool:
    return path.suffix.lower() in _CARDS and not _holds_a_model(path)


def _holds_a_model(path: Path) -> bool:
    """A model file starts with the 8-byte length of its JSON header, and then that header."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(9)[5:] == b"\0\0\0{"
