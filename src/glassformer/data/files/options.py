"""What the caller knows about a file."""

from dataclasses import dataclass

from glassformer.data.names import Name


@dataclass(frozen=True)
class FileOptions:
    """Settles what a file leaves open. Whatever is not given is found from the file.

    Attributes:
        expected: Names that the header should hold. They tell it from a title or from data.
    """

    na: tuple[str, ...] = ()
    no_header: bool = False
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None
    expected: tuple[Name, ...] = ()
