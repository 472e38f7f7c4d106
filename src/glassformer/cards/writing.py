"""A card as one flat table: its bands, and then its settings, whose names are in brackets."""

import os
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from math import isnan
from pathlib import Path
from typing import Any, cast

import pandas as pd

from glassformer.cards import cells
from glassformer.cards.printed import Printed
from glassformer.cards.record import Written, history_rows
from glassformer.cards.scorer import Scorer
from glassformer.cards.stamps import VERSION, Format, Stamp, key_of
from glassformer.cards.words import class_label, setting_figures
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import cell_text
from glassformer.files.writing import is_parquet, write_frame

Record = dict[str, Any]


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
    printed, by_term = scorer.printed, scorer.printed.by_term()
    for line, figures in zip(printed.lines, scorer.table().to_dict("records"), strict=True):
        if line.term.lower() in (*cells.SETTINGS, cells.CONTINUED, cells.HISTORY):
            raise InputError(f"A card's file keeps the name {quote(line.term)}. Rename the column.")
        first, *rest = _pieces(line.band)
        fitted, effect = (None if isnan(x) else x for x in (line.fitted, line.effect))
        stamp = Stamp(key_of(line), fitted, effect, len(by_term[line.term]), 1 + len(rest))
        own = {"band": first, "holds": _holds(printed, line.term), "check": str(stamp)}
        continued = (
            {"term": cells.CONTINUED, "band": piece, "check": str(Stamp(stamp.key, part=part))}
            for part, piece in enumerate(rest, start=2)
        )
        marked = {"changed": "changed" if line.is_changed else None}
        yield [cast(Record, figures) | own | marked, *continued]


def _holds(printed: Printed, term: str) -> str:
    if (feature := printed.holds.get(term)) is None:
        return "pair"
    more = cells.details(feature, "kind", usual=cells.USUAL_FEATURE | {"name": term})
    return cells.with_details(feature.kind, more)


def as_written(printed: Printed) -> Written:
    named = (x for x in (*_figures(printed), *_columns(printed)) if x.get("band"))
    ways = ", ".join(f"{x.way:+} for {term}" for term, x in sorted(printed.monotone.items()))
    return Written(
        tuple((line.term, line.band, float(line.value)) for line in printed.lines),
        {term: float(figure) for term, figure in setting_figures(printed).items()},
        {term: _holds(printed, term) for term in printed.holds}
        | {x["term"]: x["band"] for x in named}
        | ({cells.MONOTONE: ways} if ways else {}),
    )


def _pieces(label: str) -> list[str]:
    """Cut at spaces, which reading puts back."""
    if len(label) <= cells.LONGEST_CELL:
        return [label]
    whole_words = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.wrap(label, cells.LONGEST_CELL, replace_whitespace=False, **whole_words)  # type: ignore[arg-type]


def settings(printed: Printed) -> Iterator[Record]:
    records = [*_figures(printed), *_columns(printed)]
    needs = [x["term"] for x in records if x["term"] in (*cells.ROLES, cells.WEIGHT, cells.INPUT)]
    yield from records
    if printed.monotone:
        ways = {term: cells.details(each) for term, each in printed.monotone.items()}
        yield {"term": cells.MONOTONE, "holds": cells.with_details("", ways)}
    if printed.counts is not None:
        lists = {name: array.tolist() for name, array in printed.counts.arrays().items()}
        yield {"term": cells.COUNTS, "holds": cells.with_details("", lists)}
    holds = cells.with_details("", asdict(Format(VERSION, tuple(needs))))
    yield {"term": cells.FORMAT, "holds": holds}
    yield from ({"term": cells.NOTE, "band": note} for note in printed.notes)
    yield from history_rows(printed.history, as_written(printed))


def _figures(printed: Printed) -> Iterator[Record]:
    if printed.scale is not None:
        toward = class_label(printed, printed.scale.toward)
        yield {"term": cells.TOWARD, "band": cell_text(toward)}
    for term, value in setting_figures(printed).items():
        fitted = printed.changed.get(term, value)
        marked = {"fitted": fitted, "changed": "changed"} if term in printed.changed else {}
        yield {"term": term, "value": value, "check": str(Stamp(fitted=fitted)), **marked}


def _columns(printed: Printed) -> Iterator[Record]:
    schema, family = printed.schema, printed.family
    named = {k: getattr(schema.roles, role) for k, role in cells.ROLES.items()}
    for term, name in (named | {cells.TARGET: printed.target}).items():
        if name is not None:
            yield {"term": term, "band": str(name)}
    if printed.is_weighted:
        weight = printed.weight_name
        yield {"term": cells.WEIGHT, "band": None if weight is None else str(weight)}
    if printed.cap is not None:
        yield {"term": cells.CAP, "band": f"at {printed.cap:.15g}"}
    parameters = cells.with_details("", asdict(cast(Any, family)))
    yield {"term": cells.FAMILY, "band": family.name, "holds": parameters}
    columns = cells.details(schema, "features", "left_out", "roles")
    if len(str(columns)) > cells.LONGEST_CELL:  # these only serve rows that come without names
        columns = cells.details(schema, "features", "left_out", "roles", "columns", "header")
    yield {"term": cells.INPUT, "holds": cells.with_details("", columns)}
