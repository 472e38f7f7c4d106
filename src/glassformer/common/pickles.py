"""Stable class names for pickles, and the error for those of release 0.1."""

from typing import NoReturn, TypeVar

Named = TypeVar("Named", bound=type)


def public(kind: Named) -> Named:
    """Pickles then name the class as `glassformer.Name`, which holds wherever its source moves."""
    kind.__module__ = "glassformer"
    return kind


def refuse_old_pickle(name: str) -> NoReturn:
    """The `__getattr__` of a module that only a pickle of release 0.1 still asks for a class."""
    if name not in ("AdditiveModel", "Training", "Transformer"):
        raise AttributeError(name)
    raise ImportError(
        "This pickle is from glassformer 0.1. Open it with glassformer.load_old_pickle(path), "
        "and save what that gives."
    )
