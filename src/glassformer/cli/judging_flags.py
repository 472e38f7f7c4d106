"""The flags that `evaluate`, `compare` and `monitor` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cyclopts import Parameter

from glassformer.cli.file_flags import column_names
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    from glassformer.analysis.given import Given
    from glassformer.analysis.segments import By


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class TargetFlags:
    """
    Attributes:
        target: The target's column, if it is named otherwise than at fit.
        event: For a survival model, the event's COLUMN or COLUMN=VALUE, if not as at fit.
        sample_weight: The column of row weights. The default is the fit's.
        unweighted: The rows count alike, though the fit had weights.
    """

    target: str | None = None
    event: str | None = None
    sample_weight: str | None = None
    unweighted: bool = False


NO_TARGET_FLAGS = TargetFlags()


def segment_columns(names: Sequence[str] | None, given: "Given") -> list["By"]:
    from glassformer.analysis.segments import By

    return [By(name, name) for name in column_names(names, given.chunks.first)]


def read_bins(texts: Sequence[str] | None) -> Any:
    """One setting for every number and date, or COLUMN=SETTING for each."""
    if not texts:
        return None
    parts = [text.rpartition("=") for text in texts]
    if all(column for column, _, _ in parts):
        return {column: _bins(setting) for column, _, setting in parts}
    if len(texts) > 1:
        raise InputError("To give --bins more than once, name each column: --bins age=5.")
    return _bins(texts[0])


def _bins(text: str) -> int | str | list[str]:
    words = [word.strip() for word in text.split(",")]
    if len(words) > 1:
        return words
    return int(words[0]) if words[0].isdecimal() else words[0]
