"""What is known about how a table's text was written."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notation:
    """Settles what a column's own cells leave open.

    Attributes:
        decimal: The decimal mark in a cell such as ``1,234``. None refuses to guess.
        na: Cells that mean missing, besides the usual markers.
        date_format: A ``strptime`` format, tried before any other spelling.
    """

    decimal: str | None = "."
    na: tuple[str, ...] = ()
    date_format: str | None = None
