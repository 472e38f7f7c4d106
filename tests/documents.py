"""Running the examples on a page of the docs. Pages are named from the project's root."""

import re
import shlex
from pathlib import Path

from glassformer.cli import main

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


def run_examples(page):
    """The names that the page's Python leaves behind."""
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    return names


def run_commands(page):
    """The exit status of each `glassformer` command in the page's shell blocks."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    commands = (shlex.split(x, comments=True) for x in lines if x.startswith("glassformer"))
    return [main(command[1:]) for command in commands]
