"""The flags that every command has for reading a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

from glassformer.common.errors import InputError

if TYPE_CHECKING:
    from glassformer.data.frames.frame import Frame
    from glassformer.data.frames.names import Name
    from glassformer.files.header import FileOptions


@Parameter(name="*", group=Group("Reading the file", sort_key=9))
@dataclass(frozen=True, kw_only=True)
class FileFlags:
    """
    Attributes:
        na: A cell that means missing, such as -200. May be repeated. The model remembers it.
        no_header: The first row is data. The columns are called x0, x1 and so on.
        decimal: The decimal mark, "." or ",", where a file does not show it.
        date_format: How dates are written, such as %d/%m/%Y.
        sheet: The workbook's sheet, by name. The default is the first with the columns needed.
    """

    na: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True, json_list=False)] = None
    no_header: bool | None = None
    decimal: Annotated[Literal[".", ","] | None, Parameter(show_choices=False)] = None
    date_format: str | None = None
    sheet: str | None = None

    def read(self, path: Path, expected: Sequence["Name"]) -> "Frame":
        """``expected`` are names that the header should hold."""
        from glassformer.files.opening import read_frame

        return read_frame(path, self.options(expected))

    def options(self, expected: Sequence["Name"]) -> "FileOptions":
        from glassformer.files.header import FileOptions

        return FileOptions(
            na=tuple(self.na or ()),
            no_header=bool(self.no_header),
            decimal=self.decimal,
            date_format=self.date_format,
            sheet=self.sheet,
            expected=tuple(expected),
        )


Columns = Annotated[list[str] | None, Parameter(json_list=False)]
Numbers = Annotated[list[str] | None, Parameter(json_list=False, allow_leading_hyphen=True)]
NO_FILE_FLAGS = FileFlags()


def column_names(given: Sequence[str] | None, frame: "Frame") -> list[str]:
    """A flag may be repeated, or list several columns with commas."""
    groups = ([text] if text in frame.lookup else text.split(",") for text in given or ())
    return [name for group in groups for name in group if name]


def numbers(flag: str, given: Sequence[str] | None) -> list[float] | None:
    """A flag may be repeated, or list several numbers with commas."""
    if given is None:
        return None
    try:
        return [float(word) for text in given for word in text.split(",")]
    except ValueError as error:
        raise InputError(
            f"--{flag} takes numbers, such as 365,730, not {' '.join(given)!r}."
        ) from error
