"""A card's workbook: the card on one sheet, and a calculator that reads that sheet's cells."""

from os import PathLike
from typing import Any

from glassformer.cards import cells, words, writing
from glassformer.cards.scorer import Scorer
from glassformer.export.workbook.book import new_book
from glassformer.export.workbook.calculator import Calculator
from glassformer.export.workbook.card_cells import CardCells, CardLookups
from glassformer.export.workbook.sheet import Block, Cell, Sheet

_WIDTHS = {"term": 26, "band": 44, "weight": 12, "holds": 12}
_STYLES = {
    "term": "text",
    "band": "text wrap",
    "weight": "count",
    "actual": "effect",
    "woe": "effect",
    "iv": "effect",
    "holds": "note",
    "check": "note",
    "fitted": "figure",
    "changed": "text",
}


def write_card_workbook(scorer: Scorer, path: str | PathLike[str]) -> None:
    columns = writing.file_columns(scorer)
    with new_book(path) as book:
        card = book.add_sheet("Card", [_WIDTHS.get(name, 11) for name in columns])
        score = book.add_sheet("Score", [32, 22, 44, 10, 10])
        lookups = book.add_sheet("Lookups", [32, 30, 12])
        written = _write_card(card, scorer, columns)
        Calculator(score, CardLookups(lookups, scorer, written), scorer, written).write_card()


def _write_card(sheet: Sheet, scorer: Scorer, columns: list[str]) -> CardCells:
    """The base rate or the scale comes first, and the other settings last."""
    places = words.decimals(scorer)
    figure = "whole" if not places else "figure"
    styles = _STYLES | {"value": f"{figure} total", "lower": figure, "upper": figure}

    def add(record: writing.Record, more: str = "") -> int:
        own = styles | {"value": "total"} if record["term"] in cells.SETTINGS else styles
        row = (Cell(_kept(record.get(x)), f"top {own[x]} {more}") for x in columns)
        return sheet.add(*row)

    sheet.add_headings(*columns, freeze=True)
    settings = list(writing.settings(scorer.printed))
    leading = [x for x in settings if "value" in x or x["term"] == cells.TOWARD]
    setting_rows = {record["term"]: add(record) for record in leading}
    first, rows, texts, term = sheet.next_row, [], [], None
    for records in writing.band_records(scorer):
        rows.append(sheet.next_row)
        for record in records:
            add(record, "ruled" if record["term"] not in (term, cells.CONTINUED) else "")
            texts.append((_kept(record["term"]), _kept(record["band"])))
        term = records[0]["term"]
    bands = Block(sheet, first, sheet.next_row - 1)
    for k, record in enumerate(x for x in settings if x not in leading):
        add(record, "note" if k else "note ruled")
    n_figures = len(rows) + sum("value" in record for record in leading)
    return CardCells(bands, rows, texts, setting_rows, n_figures)


def _kept(value: Any) -> Any:
    """A cell of text needs no guard, unless reading it back would take its own apostrophe off."""
    is_ambiguous = isinstance(value, str) and cells.unguarded(value) != value
    return cells.guarded(value) if is_ambiguous else value
