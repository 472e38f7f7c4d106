"""A fitted model's few lines in a notebook."""

from glassformer.additive.model import AdditiveModel
from glassformer.present.report.facts import Overview
from glassformer.present.report.rendering import render
from glassformer.present.report.scores import Scores
from glassformer.present.report.terms import term_lines
from glassformer.storage.archive import Json

_MOST_TERMS = 8


def notebook_summary(model: AdditiveModel, description: Json) -> str:
    terms = term_lines(model)
    return render(
        "notebook.html",
        overview=Overview.of(model, description),
        scores=Scores.of(model, None),
        terms=terms[:_MOST_TERMS],
        n_others=len(terms[_MOST_TERMS:]),
    )
