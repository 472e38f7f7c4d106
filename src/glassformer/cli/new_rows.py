"""Reading a file for a model that is fitted already."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from glassformer.cli.file_flags import FileFlags
from glassformer.data.messages import counted, listing
from glassformer.data.names import Name
from glassformer.data.schema import Schema
from glassformer.data.table import Table
from glassformer.errors import InputError


def read_new_rows(model: Any, path: Path, file_flags: FileFlags) -> Table:
    """A file with no header gets the names of the one that the model was fitted on."""
    schema: Schema = model.schema_
    table = file_flags.read(path, expected=[feature.name for feature in schema.features])
    if schema.named and not table.named:
        names = _fitted_names(schema, model.target_name_, len(table.names), path)
        table = replace(table, names=names)
    return schema.with_markers(replace(table, named=True))


def _fitted_names(schema: Schema, target: Name | None, width: int, path: Path) -> tuple[Name, ...]:
    header = schema.header or schema.columns
    for names in (header, tuple(name for name in header if str(name) != str(target))):
        if len(names) == width:
            return names
    raise InputError(
        f"{path} has no header and {counted(width, 'column')}. It needs a header, or the columns "
        f"that the model was fitted on, in order: {listing(header, most=25)}."
    )
