"""Reading a file for a model that is fitted already."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from glassformer.cli.file_flags import FileFlags
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.schema.schema import Schema
from glassformer.files.opening import open_chunks, read_frame
from glassformer.files.options import FileOptions

_MOST_ROWS = 100_000


def read_new_rows(model: Any, path: Path, file_flags: FileFlags) -> Frame:
    """A file with no header gets the names of the one that the model was fitted on."""
    return _as_fitted(read_frame(path, _options(model, file_flags)), model, path)


@contextmanager
def open_new_rows(model: Any, path: Path, file_flags: FileFlags) -> Iterator[Chunks]:
    """What `read_new_rows` gives, in chunks."""
    with open_chunks(path, _options(model, file_flags)) as chunks:
        yield chunks.changed(lambda frame: _as_fitted(frame, model, path)).split(_MOST_ROWS)


def _options(model: Any, file_flags: FileFlags) -> FileOptions:
    schema: Schema = model.schema_
    levels: dict[Name, Any] = {x.column: x.levels for x in schema.features}
    if model.target_name_ is not None:
        levels[model.target_name_] = list(getattr(model, "classes_", ()))
    return file_flags.options(schema.feature_columns, levels)


def _target_names(model: Any) -> set[str]:
    event = getattr(model._fitted.family, "event_name", None)
    return {str(name) for name in (model.target_name_, event) if name is not None}


def _as_fitted(frame: Frame, model: Any, path: Path) -> Frame:
    schema: Schema = model.schema_
    if schema.named and not frame.named:
        names = _fitted_names(schema, _target_names(model), len(frame.names), path)
        frame = replace(frame, names=names)
    return schema.with_markers(replace(frame, named=True))


def _fitted_names(schema: Schema, targets: set[str], width: int, path: Path) -> tuple[Name, ...]:
    header = schema.header or schema.columns
    for names in (header, tuple(name for name in header if str(name) not in targets)):
        if len(names) == width:
            return names
    raise InputError(
        f"{path} has no header and {counted(width, 'column')}. It needs a header, or the columns "
        f"that the model was fitted on, in order: {listing(header, most=25)}."
    )
