"""Rendering the templates, with every value escaped; and a model's few lines in a notebook."""

import os
from base64 import b64encode
from functools import cache
from hashlib import sha256
from math import isnan
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from glassformer.analysis import labels
from glassformer.common.messages import counted, number
from glassformer.model.model import AdditiveModel, Description
from glassformer.report.facts import Overview
from glassformer.report.scores import Scores
from glassformer.report.terms import term_lines
from glassformer.storage.atomic import replacing

_MOST_TERMS = 8


def render(template: str, /, **data: Any) -> str:
    return _environment().get_template(template).render(data)


def write_page(
    path: str | os.PathLike[str], template: str, /, script: str = "", **data: Any
) -> None:
    """Write a template that extends base.html. `script` is the only one that the page may run."""
    with replacing(path) as temporary:
        temporary.write_bytes(render(template, script=script, **data).encode())


def _digest(script: str) -> str:
    return b64encode(sha256(script.encode()).digest()).decode()


def cell(figure: float, digits: int = 4) -> str:
    return "–" if isnan(figure) else number(figure, digits)


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted, number=number, signed=labels.signed, percent=percent, digest=_digest
    )
    return environment


def notebook_summary(model: AdditiveModel, description: Description) -> str:
    terms = term_lines(model)
    return render(
        "notebook.html",
        overview=Overview.of(model, description),
        scores=Scores.of(model, None),
        terms=terms[:_MOST_TERMS],
        n_others=len(terms[_MOST_TERMS:]),
    )
