"""A card as one flat table: its bands, and then its settings, whose names are in brackets."""

import os
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import pandas as pd

from glassformer.cards import cells
from glassformer.cards.printed import Printed
from glassformer.cards.scorer import Scorer
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import cell_text
from glassformer.files.writing import is_parquet, write_frame

Record = dict[str, Any]

_LONGEST_CELL = 8000  # Excel's limit is 32,767


def write_card(scorer: Scorer, path: str | os.PathLike[str]) -> None:
    if is_parquet(Path(path)):
        raise InputError(f"Cannot write {path}: a card is written as .csv, .tsv or a workbook.")
    frame = card_frame(scorer)
    # Without a byte-order mark, a spreadsheet opens "Zürich" as "ZÃ¼rich", and saves it so.
    is_ascii = all(str(cell).isascii() for cell in frame.to_numpy().flat)
    write_frame(frame, Path(path), "utf-8" if is_ascii else "utf-8-sig")


def card_frame(scorer: Scorer) -> pd.DataFrame:
    records = [*(each for own in band_records(scorer) for each in own), *settings(scorer.printed)]
    frame = pd.DataFrame(records, columns=file_columns(scorer), dtype=object)
    for name in ("term", "band"):
        frame[name] = frame[name].map(cells.guarded, na_action="ignore")
    return frame


def file_columns(scorer: Scorer) -> list[str]:
    return [*scorer.table().columns, "holds", "check"]


def band_records(scorer: Scorer) -> Iterator[list[Record]]:
    """For each line: its record and, if its levels overflow a cell, those that continue it."""
    printed = scorer.printed
    for line, figures in zip(printed.lines, scorer.table().to_dict("records"), strict=True):
        if line.term.lower() in (*cells.SETTINGS, cells.CONTINUED):
            raise InputError(f"A card's file keeps the name {quote(line.term)}. Rename the column.")
        feature, holds = printed.holds.get(line.term), "pair"
        if feature is not None:
            more = cells.details(feature, "kind", usual=cells.USUAL_FEATURE | {"name": line.term})
            holds = cells.with_details(feature.kind, more)
        first, *rest = _pieces(line.band)
        record = cast(Record, figures) | {
            "band": first,
            "holds": holds,
            "check": cells.check_of(line),
        }
        yield [record, *({"term": cells.CONTINUED, "band": piece} for piece in rest)]


def _pieces(label: str) -> list[str]:
    """Cut at spaces, which reading puts back."""
    if len(label) <= _LONGEST_CELL:
        return [label]
    whole_words = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.wrap(label, _LONGEST_CELL, replace_whitespace=False, **whole_words)  # type: ignore[arg-type]


def settings(printed: Printed) -> Iterator[Record]:
    schema, family = printed.schema, printed.family
    if printed.scale is None:
        yield {"term": cells.BASE_RATE, "value": printed.base_rate}
    else:
        yield {
            "term": cells.TOWARD,
            "band": cell_text(cast(Any, family).labels[printed.scale.toward]),
        }
        yield from ({"term": k, "value": getattr(printed.scale, x)} for k, x in cells.SCALE.items())
    named = {k: getattr(schema.roles, role) for k, role in cells.ROLES.items()}
    for term, name in (named | {cells.TARGET: printed.target}).items():
        if name is not None:
            yield {"term": term, "band": str(name)}
    parameters = cells.with_details("", asdict(cast(Any, family)))
    yield {"term": cells.FAMILY, "band": family.name, "holds": parameters}
    columns = cells.details(schema, "features", "left_out", "roles")
    if len(str(columns)) > _LONGEST_CELL:  # these only serve rows that come without names
        columns = cells.details(schema, "features", "left_out", "roles", "columns", "header")
    yield {"term": cells.INPUT, "holds": cells.with_details("", columns)}
    yield from ({"term": cells.NOTE, "band": note} for note in printed.notes)
