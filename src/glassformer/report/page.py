"""Gathering the report's parts, and writing the page."""

import os
from typing import Any

from glassformer.analysis import labels
from glassformer.analysis.folding import folded_words, minor_pairs
from glassformer.model.model import AdditiveModel, Description
from glassformer.report import changes, examples, facts, outcomes, pictures
from glassformer.report.challengers import challengers
from glassformer.report.coefficients import design_tables
from glassformer.report.given_rows import GivenRows
from glassformer.report.glossary import glossary
from glassformer.report.one_ways import one_way_cards
from glassformer.report.rendering import render, write_page
from glassformer.report.scores import Scores
from glassformer.report.term_cards import TermCards
from glassformer.report.terms import term_lines

_MOST_BYTES, _LEAST_FOR_TERMS = 4_850_000, 2_000_000


def write_report(
    path: str | os.PathLike[str],
    model: AdditiveModel,
    description: Description,
    checksum: str,
    rows: GivenRows | None,
    n_examples: int,
) -> None:
    """The terms' cards get the room that the rest of the page leaves."""
    with pictures.drawing():
        parts = _about(model, description, checksum) | _on_rows(model, rows, n_examples)
        rest = render("report.html", cards=TermCards.of(model, [], 0), **parts)
        room = max(_MOST_BYTES - len(rest.encode()), _LEAST_FOR_TERMS)
        write_page(path, "report.html", cards=TermCards.of(model, parts["terms"], room), **parts)


def _about(model: AdditiveModel, description: Description, checksum: str) -> dict[str, Any]:
    return {
        "overview": facts.Overview.of(model, description),
        "starting_points": facts.starting_points(model),
        "identity": facts.identity(checksum),
        "notes": model.notes,
        "data": facts.data_facts(model),
        "left_out": facts.left_out(model),
        "settings": facts.settings(description),
        "versions": facts.versions(description),
        "history": model.history,
        "terms": term_lines(model),
        "folded": folded_words(model) if minor_pairs(model) else None,
        "design": design_tables(model),
        "forest": outcomes.forest(model),
        "constraints": changes.constraints(model),
        "edits": changes.edit_records(model),
        "distillation": model.distillation,
        "scale": labels.score_label(model),
        "glossary": glossary(model),
        "script": render("report.js"),
    }


def _on_rows(model: AdditiveModel, rows: GivenRows | None, n_examples: int) -> dict[str, Any]:
    scores = Scores.of(model, rows)
    return {
        "scores": scores,
        "row_notes": () if rows is None else rows.notes,
        "outcomes": outcomes.outcome_charts(model, rows),
        "challengers": challengers(scores, rows),
        "one_ways": one_way_cards(model, rows),
        "examples": examples.example_rows(model, rows, n_examples) if rows and n_examples else [],
    }
