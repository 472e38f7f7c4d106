"""The flags that every command has for reading a file."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

from glassformer.common.errors import InputError

if TYPE_CHECKING:
    from glassformer.data.frames.frame import Frame
    from glassformer.data.frames.names import Name
    from glassformer.files.options import FileOptions


@Parameter(name="*", group=Group("Reading the file", sort_key=9))
@dataclass(frozen=True, kw_only=True)
class FileFlags:
    """
    Attributes:
        na: A cell that means missing, such as -200. May be repeated. The model remembers it.
        no_header: The first row is data. The columns are called x0, x1 and so on.
        decimal: The decimal mark, "." or ",", where a file does not show it.
        date_format: How dates are written, such as %d/%m/%Y.
        sheet: The workbook's sheet, by name. The default is the one with the columns needed.
        encoding: The file's encoding, such as windows-1251 or gbk, where it is not Unicode.
        skip_rows: Which lines of the file, or rows of the sheet, to leave out: 2,3 or 1-4. The
            first is 1.
    """

    na: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True, json_list=False)] = None
    no_header: bool | None = None
    decimal: Annotated[Literal[".", ","] | None, Parameter(show_choices=False)] = None
    date_format: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    skip_rows: Annotated[list[str] | None, Parameter(json_list=False)] = None

    def read(self, path: Path, expected: Sequence["Name"]) -> "Frame":
        """``expected`` are names that the header should hold."""
        from glassformer.files.opening import read_frame

        return read_frame(path, self.options(expected))

    def options(
        self, expected: Sequence["Name"], levels: Mapping["Name", Sequence[object]] | None = None
    ) -> "FileOptions":
        from glassformer.files.options import FileOptions

        return FileOptions(
            na=tuple(self.na or ()),
            no_header=bool(self.no_header),
            decimal=self.decimal,
            date_format=self.date_format,
            sheet=self.sheet,
            encoding=self.encoding,
            skip_rows=tuple(
                _rows(word) for text in self.skip_rows or () for word in text.split(",")
            ),
            expected=tuple(expected),
            levels=levels or {},
        )


Columns = Annotated[list[str] | None, Parameter(json_list=False)]
Numbers = Annotated[list[str] | None, Parameter(json_list=False, allow_leading_hyphen=True)]
NO_FILE_FLAGS = FileFlags()


def _rows(word: str) -> range:
    match = re.fullmatch(r"([1-9]\d{0,15})(?:-([1-9]\d{0,15}))?", word.strip())
    if match and (rows := range(int(match[1]), int(match[2] or match[1]) + 1)):
        return rows
    raise InputError(f"--skip-rows takes line numbers from 1, such as 2,3 or 1-4, not {word!r}.")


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
