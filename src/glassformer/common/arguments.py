"""Checks on arguments and on installed extras, with messages that name the cause."""

from collections.abc import Collection
from importlib import import_module
from math import inf
from numbers import Integral, Real

import numpy as np

from glassformer.common.errors import InputError


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise InputError(f"`{name}` must be one of {listed}, not {value!r}.")


def check_count(name: str, value: object, least: int, most: float = inf) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        span = f"of at least {least}" if most == inf else f"from {least} to {most}"
        raise InputError(f"`{name}` must be a whole number {span}, not {value!r}.")


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"`{name}` must be True or False, not {value!r}.")


def check_n_jobs(n_jobs: object) -> None:
    if n_jobs is not None:
        check_count("n_jobs", n_jobs, -1024, 1024)
    if n_jobs == 0:
        raise InputError("`n_jobs` cannot be 0. Use -1 for every core.")


def check_number(name: str, value: object, *, zero: bool, below: float = inf) -> None:
    """A number above zero, or zero too if `zero`, and under `below`."""
    if not isinstance(value, Real) or not 0 <= float(value) < below or (value == 0 and not zero):
        span = ("at least 0" if zero else "above 0") + (
            "" if below == inf else f" and under {below}"
        )
        raise InputError(f"`{name}` must be a number {span}, not {value!r}.")


def require_extra(extra: str, module: str, work: str) -> None:
    try:
        import_module(module)
    except ImportError as error:
        library = module.replace("_", "-")
        raise InputError(
            f"{work} needs {library}, of the extra `{extra}`: pip install {library}"
        ) from error
