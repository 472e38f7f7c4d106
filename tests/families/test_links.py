"""Outside families/, code reads what a link says, and never asks which link it is."""

import re
from pathlib import Path

import glassformer

SOURCE = Path(glassformer.__file__).parent
ASKS = re.compile(
    r"\b(IDENTITY|LOG|LOGIT|SOFTMAX|LOG_HAZARD)\b|\blink(\.name|\.ratio)? (==|!=|in|not in) [\"(]"
)


def test_only_families_name_a_link():
    naming = {
        path.relative_to(SOURCE).parts[0]
        for path in SOURCE.rglob("*.py")
        if ASKS.search(path.read_text(encoding="utf-8"))
    }
    assert naming == {"families"}
