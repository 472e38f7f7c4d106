"""A card's history in its file, in the rows `(history)`. Scoring never reads them.

Some rows list the steps for a reader. The last hold the record that is read back: the steps, and
the card as it was written. It is packed, so that no spreadsheet converts it, and no search and
replace reaches it.
"""

import json
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from glassformer.cards import cells
from glassformer.common.messages import short
from glassformer.model.history import UNRECORDED, Step
from glassformer.storage.archive import UnknownPart, typed

_FIRST_LISTED, _LAST_LISTED, _LONGEST_LISTED = 20, 180, 1000  # a list that one can still read
_MOST_BYTES = 2**27
_PIECE = re.compile(r"record (\d{1,6}) (\S+)")
_LISTED = re.compile(r"Steps? (\d{1,9})")
_NONE = "The file has no history, so its model, its data and any earlier changes are not known."
_DAMAGED = "The file's record of its history is gone or damaged, so some changes may not be known."


@dataclass(frozen=True)
class Written:
    """A card as it went into a file, against which changes by hand are found."""

    bands: tuple[tuple[str, str, float], ...]
    """Each one's term, label and figure."""
    figures: dict[str, float]
    """The base rate, or the scale."""
    words: dict[str, str]
    """The other settings that bear on a score, and what each term `holds`."""


@dataclass(frozen=True)
class Record:
    steps: tuple[Step, ...]
    written: Written | None


def history_rows(steps: Sequence[Step], written: Written) -> Iterator[dict[str, str]]:
    listed = [short(f"Step {k}, {x}", _LONGEST_LISTED) for k, x in enumerate(steps, start=1)]
    if len(listed) > _FIRST_LISTED + _LAST_LISTED:
        span = f"Steps {_FIRST_LISTED + 1} to {len(listed) - _LAST_LISTED}"
        listed[_FIRST_LISTED:-_LAST_LISTED] = [f"{span} are in the record alone."]
    yield from ({"term": cells.HISTORY, "band": line} for line in listed)
    content = {"steps": [cells.details(x) for x in steps], "written": vars(written)}
    text = b64encode(zlib.compress(json.dumps(content).encode(), 9)).decode()
    for part, start in enumerate(range(0, len(text), cells.LONGEST_CELL), start=1):
        piece = f"record {part} {text[start : start + cells.LONGEST_CELL]}"
        yield {"term": cells.HISTORY, "band": "The record. Keep this row.", "holds": piece}


def read_record(rows: Sequence[tuple[str, str]]) -> Record:
    """From each row's `band` and `holds`, in any order. Without its record, the list stands in."""
    pieces = {int(x[1]): x[2] for _, holds in rows if (x := _PIECE.fullmatch(holds.strip()))}
    with suppress(ValueError, TypeError, RecursionError, UnknownPart, zlib.error):
        packed, unpacker = (
            b64decode("".join(map(pieces.__getitem__, sorted(pieces)))),
            zlib.decompressobj(),
        )
        text = unpacker.decompress(packed, _MOST_BYTES)
        if unpacker.eof:  # so its own checksum held
            return typed(json.loads(text), Record)
    listed = sorted({(int(x[1]), band) for band, _ in rows if (x := _LISTED.match(band))})
    steps = [Step(UNRECORDED, note=f"The file lists: {band}") for _, band in listed]
    return Record((*steps, Step(UNRECORDED, note=_DAMAGED if rows else _NONE)), None)
