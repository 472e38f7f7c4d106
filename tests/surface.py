"""Every public name, parameter, flag and default, a line each.

To pin the new ones for good: `python -m tests.surface >> tests/public_surface.txt`.
"""

import inspect
from pathlib import Path

import glassformer
from glassformer.cli.app import app
from glassformer.families.base import Family

PINNED = Path(__file__).with_name("public_surface.txt")


def public_objects():
    """Each name, with its class, function or property's getter."""
    for name in glassformer.__all__:
        value = getattr(glassformer, name)
        yield name, value
        # A family's methods are its inner workings.
        if inspect.isclass(value) and not issubclass(value, Family):
            for member, found in inspect.getmembers(value, lambda x: not inspect.isclass(x)):
                own = getattr(
                    found, "fget", getattr(found, "func", getattr(found, "__func__", found))
                )
                if member[0] != "_" and getattr(own, "__module__", "").startswith("glassformer"):
                    yield f"{name}.{member}", own


def parameters(function):
    """By their places."""
    if inspect.isclass(function) and issubclass(function, Exception):
        return {}
    found = enumerate(inspect.signature(function).parameters.values())
    return {place: each for place, each in found if each.name not in ("self", "cls", "params")}


def default_of(parameter):
    default = parameter.default
    if default is inspect.Parameter.empty:
        return "required"
    return f"= {default.as_posix() if isinstance(default, Path) else default!r}"


def python_surface():
    for name, value in public_objects():
        yield name
        for place, parameter in parameters(value).items():
            where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else place
            yield f"{name}({parameter.name}) {where} {default_of(parameter)}"


def command_surface():
    for command in (name for name in app if not name.startswith("-")):
        for argument in app[command].assemble_argument_collection():
            if argument.parse and not argument.children:
                # The parser's automatic negatives are neither shown nor promised.
                flags = (x for x in argument.names if not x.startswith(("--empty-", "--no-no-")))
                default = default_of(argument.field_info)
                yield from (f"glassformer {command} {flag} {default}" for flag in flags)


def surface():
    return list(dict.fromkeys([*python_surface(), *command_surface()]))


def pinned():
    return set(PINNED.read_text().splitlines())


def unpinned():
    known = pinned()
    return [line for line in surface() if line not in known]


if __name__ == "__main__":
    for line in unpinned():
        print(line)
