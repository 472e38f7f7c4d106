"""The templates' environment. Every value is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from glassformer.data.messages import counted
from glassformer.present import labels


def render(template: str, /, **data: Any) -> str:
    return _environment().get_template(template).render(data)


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
        counted=counted, number=labels.number, signed=labels.signed, percent=percent
    )
    return environment
