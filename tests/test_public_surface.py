"""Everything in public_surface.txt is promised to keep working. Add lines; never change one."""

import inspect
from pathlib import Path

import glassformer
from glassformer.cli.app import app

PINNED = Path(__file__).with_name("public_surface.txt")


def parameters(owner, function):
    """A line for each parameter, with its place if it may be given by position."""
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name not in ("self", "cls", "params"):
            where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else place
            need = "required" if parameter.default is parameter.empty else "optional"
            yield f"{owner}({parameter.name}) {where} {need}"


def python_surface():
    for name in glassformer.__all__:
        value = getattr(glassformer, name)
        yield name
        if inspect.isclass(value) and issubclass(value, Exception):
            continue
        yield from parameters(name, value)
        # Tweedie's methods are a family's inner workings.
        for member, found in inspect.getmembers(value) if name != "Tweedie" else []:
            own = getattr(found, "fget", getattr(found, "__func__", found))
            if not member.startswith("_") and getattr(own, "__module__", "").startswith("glassf"):
                yield f"{name}.{member}"
                yield from parameters(f"{name}.{member}", own)


def command_surface():
    for command in (name for name in app if not name.startswith("-")):
        for argument in app[command].assemble_argument_collection():
            if argument.parse and not argument.children:
                # The parser's automatic negatives are neither shown nor promised.
                flags = (x for x in argument.names if not x.startswith(("--empty-", "--no-no-")))
                yield from (f"glassformer {command} {flag}" for flag in flags)


def test_the_public_surface_is_the_pinned_one():
    found, pinned = {*python_surface(), *command_surface()}, set(PINNED.read_text().splitlines())
    assert sorted(pinned - found) == [], "these were released, and must keep working"
    assert sorted(found - pinned) == [], "make these private, or pin them for good"
