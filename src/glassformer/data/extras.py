"""Refusing work that needs an extra which is not installed."""

from importlib import import_module

from glassformer.errors import InputError


def require_extra(extra: str, module: str, work: str) -> None:
    try:
        import_module(module)
    except ImportError as error:
        raise InputError(f'{work} needs {module}: pip install "glassformer[{extra}]"') from error
