"""Gathering the report's parts, and writing the page."""

import os
from typing import Any

from glassformer.analysis import labels
from glassformer.analysis.folding import folded_words, minor_pairs
from glassformer.model.model import AdditiveModel, Description
from glassformer.report import changes, examples, facts, outcomes, pictures
from glassformer.report.challengers import challengers
from glassformer.report.coefficients import design_tables
from glassformer.report.drift_tables import DriftTables
from glassformer.report.findings.finding import warnings
from glassformer.report.findings.of_a_model import model_findings
from glassformer.report.given_rows import GivenRows
from glassformer.report.glossary import glossary
from glassformer.report.one_ways import one_way_cards
from glassformer.report.rendering import render, write_page
from glassformer.report.scores import Scores
from glassformer.report.term_cards import TermCards
from glassformer.report.terms import term_lines
from glassformer.report.what_if import model_form, posterior_of

_MOST_BYTES, _LEAST_FOR_TERMS = 4_850_000, 2_000_000
_NO_ROOM = "The page has no room for the band of a prediction. predict_band() gives it."


def write_report(
    path: str | os.PathLike[str],
    model: AdditiveModel,
    description: Description,
    checksum: str,
    rows: GivenRows | None,
    n_examples: int,
    notes: tuple[str, ...],
) -> None:
    """The terms' cards get the room that the rest leaves, and the form's band what they leave."""

    def room() -> int:
        return _MOST_BYTES - len(render("report.html", **parts).encode())

    with pictures.drawing():
        parts = _about(model, description, checksum) | _on_rows(model, rows, n_examples, notes)
        parts |= {"cards": TermCards.of(model, [], 0), "posterior": None}
        parts["cards"] = TermCards.of(model, parts["terms"], max(room(), _LEAST_FOR_TERMS))
        parts["posterior"] = parts["form"] and posterior_of(model, room())
        write_page(path, "report.html", **parts)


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
        "form": model_form(model),
        "why_no_band": _NO_ROOM
        if model.posterior
        else "This model holds no bands for predictions.",
        "script": render("report.js"),
    }


def _on_rows(
    model: AdditiveModel, rows: GivenRows | None, n_examples: int, notes: tuple[str, ...]
) -> dict[str, Any]:
    scores, one_ways = Scores.of(model, rows), one_way_cards(model, rows)
    others = challengers(scores, rows)
    affected = [each.finding for each in others if each.finding]
    has_drift = rows is not None and not scores.are_training_rows
    return {
        "scores": scores,
        "findings": model_findings(
            model,
            rows,
            scores,
            one_ways,
            [*affected, *warnings(x for x in dict.fromkeys(notes) if x not in model.notes)],
        ),
        "drift": DriftTables.of(rows.drift) if has_drift and rows and rows.drift else None,
        "outcomes": outcomes.outcome_charts(model, rows),
        "challengers": others,
        "one_ways": one_ways,
        "examples": examples.example_rows(model, rows, n_examples) if rows and n_examples else [],
    }
