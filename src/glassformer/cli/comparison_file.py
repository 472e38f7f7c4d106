"""Models' files and a table, read for `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glassformer.cli.console import caution
from glassformer.cli.file_flags import FileFlags, column_names
from glassformer.cli.judging_flags import TargetFlags
from glassformer.cli.new_rows import read_new_rows
from glassformer.cli.target_column import weights_of
from glassformer.cli.target_reading import TargetColumns
from glassformer.cli.weight_column import with_fitted_weights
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
    flags = with_fitted_weights(flags, [*models.values()], chunks.first, needs_target=needs_target)
    columns = TargetColumns.of(first, flags, chunks.first, optional=not needs_target)
    if columns.target is None:
        return entries, chunks.first, None, None
    y, present = columns.reader(first, chunks)(chunks.first)
    if not present.any():
        raise InputError(f"The target {quote(columns.target)} is missing in every row.")
    if not present.all():
        caution(f"Dropped {counted(int((~present).sum()), 'row')} with no target.")
    frame = chunks.first.take(present)
    with Tally().chunk(frame.index):  # so that an error numbers its row as the file does
        weights = weights_of(frame, columns.weight)
        plain = _predictions(frame, predictions, getattr(first._fitted.family, "labels", ()))
    for name, values in plain.items():
        entries[f"{name} (column)" if name in entries else name] = values
    if not first.schema_.named:  # the other columns are matched by position
        frame = frame.without([*columns.names_in(frame), *column_names(predictions, frame)])
    # Each model adds the missing markers of its own fit, and must not get the first one's.
    markers = frame.notation.na[: len(file_flags.na or ())]
    frame = replace(frame, notation=replace(frame.notation, na=markers))
    return entries, frame, y, weights


def not_segments(
    models: Mapping[str, Any], frame: Frame, predictions: Sequence[str] | None, flags: TargetFlags
) -> list[Any]:
    """The columns of the target and the predictions, if `read_entries` left them in the frame."""
    first = next(iter(models.values()))
    if not first.schema_.named:
        return []
    outcome = TargetColumns.of(first, flags, frame, optional=True)
    return [*outcome.names_in(frame), *column_names(predictions, frame)]


def _predictions(frame: Frame, given: Sequence[str], classes: Sequence[Any]) -> dict[str, Any]:
    """With over two classes an entry has a column each. Otherwise each column is an entry."""
    if len(classes) > 2:
        entries = {
            text: np.column_stack([role_numbers(frame, x) for x in column_names([text], frame)])
            for text in given
        }
    else:
        entries = {name: role_numbers(frame, name) for name in column_names(given, frame)}
    return {name: _labelled(values, classes) for name, values in entries.items()}


def _labelled(values: np.ndarray, classes: Sequence[Any]) -> Any:
    """Probabilities come in the order in which `predict` writes them."""
    shares = np.column_stack([1 - values, values]) if len(classes) == 2 else values
    if not classes or shares.shape[1] != len(classes):
        return values
    return pd.DataFrame(shares, columns=list(map(str, classes)))
