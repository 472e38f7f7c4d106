"""Assembling each estimator's docstring from parameters that are described once."""

import inspect
from typing import TypeVar

Kind = TypeVar("Kind", bound=type)
_HEADING, _EXAMPLES = "Parameters\n----------\n", "Examples\n--------\n"


def with_parameters(kind: Kind) -> Kind:
    """Put its parents' Parameters, which end their docstrings, before the class's Examples."""
    parents = (x for x in kind.__mro__[1:] if x.__module__.startswith("glassformer"))
    sections = (inspect.cleandoc(x.__doc__ or "").partition(_HEADING)[2] for x in parents)
    parameters = _HEADING + "\n".join(filter(None, sections))
    own = inspect.cleandoc(kind.__doc__ or "")
    kind.__doc__ = own.replace(_EXAMPLES, f"{parameters}\n\n{_EXAMPLES}")
    return kind
