"""Escaping a card's text and settings, so that a spreadsheet leaves them unchanged."""

import json
import re
from contextlib import suppress
from dataclasses import fields
from typing import Any

from glassformer.common.errors import InputError
from glassformer.common.messages import one_line
from glassformer.data.spelling.missing import QUANTITY_MARKERS
from glassformer.files.writing import as_plain_text
from glassformer.storage.archive import Json

BASE_RATE, FAMILY, TARGET, INPUT, NOTE = "(base rate)", "(family)", "(target)", "(input)", "(note)"
TOWARD, CONTINUED, WEIGHT = "(toward)", "(continued)", "(sample weight)"
COUNTS, FORMAT, ROW_COUNTS = "(counts)", "(format)", "(row counts)"
CAP, MONOTONE, HISTORY = "(cap)", "(monotone)", "(history)"
ROLES = {"(exposure)": "exposure", "(offset)": "offset", ROW_COUNTS: "counts"}
SCALE = {"(points)": "points", "(odds)": "odds", "(pdo)": "pdo"}
SETTINGS: tuple[str, ...] = (BASE_RATE, FAMILY, TARGET, INPUT, NOTE, TOWARD, WEIGHT, COUNTS, FORMAT)
SETTINGS += (CAP, MONOTONE, *ROLES, *SCALE)
LONGEST_CELL = 8000  # Excel's limit is 32,767

GARBLED_TERM = "\ufeffterm".encode().decode("cp1252")
"""The first heading, once a spreadsheet has ignored the byte-order mark."""
USUAL_FEATURE: Json = {"marks": ()}
"""What `holds` need not say, besides a feature's defaults."""

# LibreOffice makes private characters of the bytes that Windows-1252 leaves undefined.
_UNDEFINED = {0xF100 + byte: byte for byte in range(0x80, 0xA0)}
_STAYS = re.compile(r"-?[1-9]\d{0,8}|0|[<>].*|\d.* to < .*")
# A spreadsheet would make a number, a date, a truth value or an error of these.
_IS_CONVERTED = re.compile(
    r"[\W\d].*\d.*|\d.*|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\W*\d.*|true|false|#.*",
    re.IGNORECASE | re.DOTALL,
)


def guarded(text: str) -> str:
    """With an apostrophe before text that a spreadsheet would run or change."""
    return "'" + text if _is_at_risk(text.lstrip("'")) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _is_at_risk(text.lstrip("'")) else text


def _is_at_risk(text: str) -> bool:
    if not text or _STAYS.fullmatch(text):
        return False
    is_formula = str(as_plain_text(text)).startswith("'") or text[0] in "=+-@"
    return is_formula or text.lower() in QUANTITY_MARKERS or bool(_IS_CONVERTED.fullmatch(text))


def ungarbled(text: str) -> str:
    """UTF-8 that a spreadsheet took for Windows-1252. What a person typed since stays as it is."""
    letters = text.translate(_UNDEFINED)
    data = b"".join(x.encode("cp1252", "ignore") or x.encode("latin-1", "replace") for x in letters)
    for trimmed in (b"", b"\xa0"):  # the last byte of "à" passes for a space
        with suppress(UnicodeError):
            if (found := (data + trimmed).decode()).count("?") == text.count("?"):
                return found
    return text


def details(record: Any, *left_out: str, usual: Json | None = None) -> Json:
    """A dataclass's fields, where they are not the defaults."""
    defaults = {f.name: f.default for f in fields(record) if f.name not in left_out} | (usual or {})
    return {
        name: x for name, default in defaults.items() if (x := getattr(record, name)) != default
    }


def with_details(word: str, more: Json) -> str:
    return f"{word} {json.dumps(more, ensure_ascii=False)}".strip() if more else word


def read_details(text: str, column: str = "holds") -> tuple[str, Json]:
    word, brace, rest = text.partition("{")
    try:
        return word.strip().lower(), json.loads(brace + rest) if brace else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"Its cell under `{column}` is damaged: {one_line(error)}") from error
