"""Putting the workbook together."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike

from glassformer.common.arguments import require_extra
from glassformer.export.far_knots import with_far_knots
from glassformer.export.tables_only import require_tables_only
from glassformer.export.workbook.lookups import Lookups
from glassformer.export.workbook.overview import write_edits, write_overview
from glassformer.export.workbook.score import ScoreSheet
from glassformer.export.workbook.sheet import Book
from glassformer.export.workbook.terms import write_term
from glassformer.families.outputs import Output
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import shown_terms
from glassformer.storage.atomic import replacing


def write_workbook(
    model: AdditiveModel, path: str | PathLike[str], outputs: Sequence[Output]
) -> None:
    require_tables_only(model, "A workbook")
    with new_book(path) as book:
        _fill(book, with_far_knots(model), outputs)


@contextmanager
def new_book(path: str | PathLike[str]) -> Iterator[Book]:
    """An empty workbook, which is saved whole or not at all."""
    require_extra("excel", "xlsxwriter", "Writing a workbook")
    from xlsxwriter import Workbook

    with replacing(path) as temporary:
        # In memory, so that a full disk is a plain OSError and leaves no scraps.
        content = io.BytesIO()
        workbook = Workbook(content, {"in_memory": True})
        yield Book(workbook)
        workbook.close()
        temporary.write_bytes(content.getbuffer())


def _fill(book: Book, model: AdditiveModel, outputs: Sequence[Output]) -> None:
    overview = book.add_sheet("Overview", [40, 32, 12, 12, 12, 60])
    score = book.add_sheet("Score", [32, 22, 14, 14, 14])
    edits = book.add_sheet("Edits", [12, 20, 20, 20, 20])
    lookups = book.add_sheet("Lookups", [32, 22, 8])
    shown = shown_terms(model.terms)
    sheets = {j: book.add_sheet(term.name, [20, *[16] * 10]) for j, term in shown.items()}
    effects = {j: write_term(sheets[j], model, j, term.name) for j, term in shown.items()}
    intercepts = write_overview(overview, model, sheets)
    write_edits(edits, model)
    ScoreSheet(score, Lookups(lookups, model.schema), model, outputs).write(intercepts, effects)
