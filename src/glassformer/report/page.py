"""Gathering the report's parts, and writing the page."""

import os

from glassformer.analysis import labels
from glassformer.model.model import AdditiveModel, Description
from glassformer.report import changes, examples, facts, pictures, scores, terms
from glassformer.report.given_rows import GivenRows
from glassformer.report.rendering import render, write_page
from glassformer.report.term_cards import TermCards


def write_report(
    path: str | os.PathLike[str],
    model: AdditiveModel,
    description: Description,
    rows: GivenRows | None,
) -> None:
    with pictures.drawing():
        write_page(path, "report.html", **_parts(model, description, rows))


def _parts(model: AdditiveModel, description: Description, rows: GivenRows | None) -> dict:
    lines, script = terms.term_lines(model), render("report.js")
    return dict(  # noqa: C408
        overview=facts.Overview.of(model, description),
        data=facts.data_facts(model),
        left_out=facts.left_out(model),
        settings=facts.settings(description),
        versions=facts.versions(description),
        scores=scores.Scores.of(model, rows),
        performance=pictures.performance(model, rows),
        terms=lines,
        cards=TermCards.of(model, lines),
        examples=[] if rows is None else examples.example_rows(model, rows),
        constraints=changes.constraints(model),
        edits=changes.edit_records(model),
        distillation=model.distillation,
        scale=labels.score_label(model),
        units=model.family.link.units,
        script=script,
    )
