"""Rendering the templates, with every value escaped; and a model's few lines in a notebook."""

import os
from base64 import b64encode
from functools import cache
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from glassformer.common.messages import counted
from glassformer.model.model import AdditiveModel, Description
from glassformer.report.facts import Overview
from glassformer.report.figures import figure, percent, signed
from glassformer.report.scores import Scores
from glassformer.report.terms import term_lines
from glassformer.report.text_tables import has_a_long_word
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
        counted=counted, number=figure, signed=signed, percent=percent, digest=_digest
    )
    environment.tests["loose"] = has_a_long_word
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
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
