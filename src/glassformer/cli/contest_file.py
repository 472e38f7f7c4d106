"""Models' files and a table, read for `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from glassformer.cli.console import note
from glassformer.cli.file_flags import FileFlags, column_names
from glassformer.cli.judging_flags import TargetFlags
from glassformer.cli.new_rows import read_new_rows
from glassformer.cli.target_column import weights_of
from glassformer.cli.target_reading import TargetColumns
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, quote
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.tally import Tally
from glassformer.data.schema.targets import role_numbers


def read_entries(
    models: Mapping[str, Any],
    data: Path,
    predictions: Sequence[str],
    flags: TargetFlags,
    file_flags: FileFlags,
    *,
    needs_target: bool = True,
) -> tuple[dict[str, Any], Frame, Any, Any]:
    """The models and the table's predictions by name, then X, y and the weights."""
    entries = dict(models)
    first = next(iter(entries.values()))
    whole = read_new_rows(first, data, file_flags)
    chunks = Chunks.of(lambda: [whole], whole.n_rows)
    columns = TargetColumns.of(first, flags, chunks.first, optional=not needs_target)
    if columns.target is None:
        return entries, chunks.first, None, None
    y, present = columns.reader(first, chunks)(chunks.first)
    if not present.any():
        raise InputError(f"The target {quote(columns.target)} is missing in every row.")
    if not present.all():
        note(f"Dropped {counted(int((~present).sum()), 'row')} with no target.")
    frame = chunks.first.take(present)
    with Tally().chunk(frame.index):  # so that an error numbers its row as the file does
        weights = weights_of(frame, columns.weight)
        plain = _predictions(frame, predictions, len(getattr(first, "classes_", ())))
    for name, values in plain.items():
        entries[f"{name} (column)" if name in entries else name] = values
    if not first.schema_.named:  # the other columns are matched by position
        frame = frame.without([*columns.names_in(frame), *column_names(predictions, frame)])
    # Each model adds the missing markers of its own fit, and must not get the first one's.
    markers = frame.notation.na[: len(file_flags.na or ())]
    frame = replace(frame, notation=replace(frame.notation, na=markers))
    return entries, frame, y, weights


def _predictions(frame: Frame, given: Sequence[str], n_classes: int) -> dict[str, np.ndarray]:
    """With over two classes an entry has several columns. Otherwise each column is an entry."""
    if n_classes <= 2:
        return {name: role_numbers(frame, name) for name in column_names(given, frame)}
    return {
        text: np.column_stack([role_numbers(frame, name) for name in column_names([text], frame)])
        for text in given
    }
