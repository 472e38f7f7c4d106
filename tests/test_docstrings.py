"""Every public name says what it takes and gives, with an example that test_examples.py runs."""

import inspect
import re

from tests.surface import parameters, public_objects


def described_parameters(text):
    section = text.partition("Parameters\n----------\n")[2].partition("\n---")[0]
    heads = (line.partition(":")[0] for line in section.splitlines() if line[:1] != " ")
    return set(re.findall(r"\w+", " ".join(heads)))


def lacks(value):
    """A property's first line says what it gives, so it needs no Returns."""
    text, taken = inspect.getdoc(value) or "", parameters(value).values()
    described = described_parameters(text)
    yield from (x.name for x in taken if x.name not in described and x.name[0] != "_")
    gives = inspect.isfunction(value) and inspect.signature(value).return_annotation is not None
    if taken and gives and "Returns\n-------" not in text:
        yield "Returns"
    if ">>>" not in text:
        yield "Examples"


def test_every_public_name_has_its_parameters_its_result_and_an_example():
    gaps = {value.__qualname__: list(lacks(value)) for _, value in public_objects()}
    assert {name: gap for name, gap in gaps.items() if gap} == {}


def test_what_a_docstring_lacks_is_found():
    def scale(values, by) -> float:
        """Multiply by a number.

        Parameters
        ----------
        values : array
            To be multiplied by it.
        """

    assert list(lacks(scale)) == ["by", "Returns", "Examples"]
