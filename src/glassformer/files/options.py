"""The caller's options for reading a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from glassformer.data.frames.names import Name


@dataclass(frozen=True)
class FileOptions:
    """Settles what a file leaves open. Whatever is not given is found from the file.

    Attributes:
        skip_rows: Lines of text, or rows of a sheet, to leave out. The first is 1.
        expected: Names that the header should hold. They tell it from a title or from data.
        levels: A fitted model's levels for each column that it reads, and none for a quantity.
            They say whether it knows a labelled value by its label or by its code.
    """

    na: tuple[str, ...] = ()
    no_header: bool = False
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    skip_rows: tuple[range, ...] = ()
    expected: tuple[Name, ...] = ()
    levels: Mapping[Name, Sequence[object]] = field(default_factory=dict)

    def skips(self, row: int) -> bool:
        return any(row in rows for rows in self.skip_rows)
