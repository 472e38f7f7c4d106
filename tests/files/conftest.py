import warnings

import pandas as pd
import pytest

from glassformer.cli.file_flags import FileFlags
from glassformer.data.frames.columns import as_text


@pytest.fixture
def table(tmp_path):
    """A file's cells as text, as the command line reads them. Its notes are in `attrs`."""

    def table(content, expected=(), **flags):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with warnings.catch_warnings(record=True, action="always") as said:
            frame = FileFlags(**flags).read(path, expected)
        cells = [as_text(column).cells.to_pylist() for column in frame.columns]
        found = pd.DataFrame(dict(zip(frame.names, cells, strict=True)))
        found.attrs["notes"] = " ".join(str(each.message) for each in said)
        return found

    return table
