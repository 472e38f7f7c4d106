"""Gathering the report's parts, and writing the page."""

import os
from base64 import b64encode
from hashlib import sha256

from glassformer.analysis import labels
from glassformer.model.model import AdditiveModel, Description
from glassformer.report import changes, examples, facts, pictures, scores, terms
from glassformer.report.given_rows import GivenRows
from glassformer.report.rendering import render
from glassformer.storage.atomic import replacing


def write_report(
    path: str | os.PathLike[str],
    model: AdditiveModel,
    description: Description,
    rows: GivenRows | None,
) -> None:
    with replacing(path) as temporary, pictures.drawing():
        temporary.write_bytes(_page(model, description, rows).encode())


def _page(model: AdditiveModel, description: Description, rows: GivenRows | None) -> str:
    lines, script = terms.term_lines(model), render("report.js")
    return render(
        "report.html",
        overview=facts.Overview.of(model, description),
        data=facts.data_facts(model),
        left_out=facts.left_out(model),
        settings=facts.settings(description),
        versions=facts.versions(description),
        scores=scores.Scores.of(model, rows),
        performance=pictures.performance(model, rows),
        terms=lines,
        cards=pictures.term_cards(model, lines),
        examples=[] if rows is None else examples.example_rows(model, rows),
        constraints=changes.constraints(model),
        edits=changes.edit_records(model),
        distillation=model.distillation,
        scale=labels.score_label(model),
        units=model.family.link.units,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
