"""Spark: the tables are constant arrays, and the row travels through the stages as a struct."""

import json
import re
from collections.abc import Mapping
from itertools import combinations
from zlib import crc32

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.export.spellings import WHITE_SPACE
from glassformer.export.sql.dialect import (
    PLACEHOLDER_COLON,
    PLAIN_NUMBER,
    SOURCE,
    Branches,
    Dialect,
    Dictionary,
    Plan,
    case,
    quoted,
    struct_query,
)

_KEYS_A_BUCKET = 8
_NUMBERS = "'double', 'bigint', 'int', 'smallint', 'tinyint', 'boolean'"

_UNITS = ("day", "hour", "minute", "second")
_SPANS = [*_UNITS, *map(" to ".join, combinations(_UNITS, 2))]
# What a backslash means depends on `escapedStringLiterals`, and a quote needs one. Spark also fills
# in ${...} before it parses a query, even inside quotes.
_BY_NUMBER = re.compile(rf"([\\']|[$](?={{)|{PLACEHOLDER_COLON})")

_UNKNOWN_ZONE = (
    "This model does not record whether its times had a zone. If they had none, cast them to "
    "timestamp_ntz. Otherwise set spark.sql.session.timeZone to UTC."
)


class Spark(Dialect):
    name = "Spark"

    def text(self, value: str) -> str:
        pieces = enumerate(_BY_NUMBER.split(value))
        parts = [f"chr({ord(piece)})" if k % 2 else quoted(piece) for k, piece in pieces]
        return f"concat({', '.join(parts)})" if len(parts) > 1 else parts[0]

    def identifier(self, name: str) -> str:
        super().identifier(name)
        if "${" in name:
            raise InputError(f"Spark takes the name {quote(name)} for a variable. Rename it.")
        return "`" + name.replace("`", "``") + "`"

    def name_key(self, name: str) -> bytes:
        return super().name_key(name.lower())

    def typed_number(self, column: str) -> Branches:
        is_number = f"typeof({column}) IN ({_NUMBERS}, 'float') OR typeof({column}) LIKE 'decimal%'"
        return [(is_number, self.as_float(column))]

    def typed_date(self, column: str, has_zone: bool | None) -> Branches:
        """Spark holds a time with no zone as the instant at which the session's clock shows it.

        Such a time, a date and a `timestamp_ntz` are read as text, which gives that clock.
        """
        if has_zone is False:
            return []
        instant = f"CAST({column} AS timestamp_ltz)"
        seconds = f"unix_micros({instant}) / 1e6"
        if has_zone is None:
            is_ambiguous = f"to_utc_timestamp({instant}, current_timezone()) <> {instant}"
            seconds = case([(is_ambiguous, self.failure(self.text(_UNKNOWN_ZONE)))], seconds)
        return [(f"typeof({column}) = 'timestamp'", seconds)]

    def typed_duration(self, column: str) -> Branches:
        # Through text, since a cast that a column's type lacks is an error in any branch.
        kind, text = f"typeof({column})", self.as_text(column)
        interval = case(
            (f"{kind} = 'interval {x}'", f"CAST(CAST({text} AS INTERVAL {x}) AS INTERVAL SECOND)")
            for x in _SPANS
        )
        is_span = self.is_among(kind, (f"interval {span}" for span in _SPANS))
        return [(is_span, self.as_float(f"CAST({interval} AS decimal(20, 6))"))]

    def as_text(self, column: str) -> str:
        return f"CAST({column} AS string)"

    def text_number(self, text: str) -> str:
        return case([(f"{text} RLIKE '{PLAIN_NUMBER}'", self.as_float(text))])

    def stripped(self, text: str) -> str:
        return f"trim(BOTH CAST(X'{WHITE_SPACE.encode().hex()}' AS string) FROM {text})"

    def squeezed(self, text: str) -> str:
        return f"regexp_replace({text}, '  +', ' ')"

    def _look_up_in_index(self, dictionary: Dictionary, key: str) -> str:
        # A map is searched from end to end, so the keys are shared out among many.
        buckets: list[dict] = [{} for _ in range(len(dictionary) // _KEYS_A_BUCKET)]
        for word, value in dictionary.items():
            buckets[crc32(word.encode()) % len(buckets)][word] = value
        kind = "string" if isinstance(next(iter(dictionary.values())), str) else "int"
        written = self.text(json.dumps(buckets, ensure_ascii=False))
        maps = f"from_json({written}, 'array<map<string, {kind}>>')"
        bucket = f"CAST(crc32(CAST({key} AS binary)) % {len(buckets)} AS int)"
        return f"try_element_at({maps}[{bucket}], {key})"

    def _is_printable_ascii(self, text: str) -> str:
        return f"NOT {text} RLIKE '[^ -~]'"

    def _by_character(self, text: str, characters: Mapping[str, str]) -> str:
        each = f"coalesce({self.look_up(characters, 'letter')}, letter)"
        letters = f"regexp_extract_all({text}, '(?s).', 0)"
        return f"array_join(transform({letters}, letter -> {each}), '')"

    def rounded(self, way: str, number: str) -> str:
        return self.as_float(super().rounded(way, number))

    def element(self, array: str, position: str) -> str:
        return f"{array}[{position}]"

    def failure(self, message: str) -> str:
        return f"raise_error({message})"

    def query(self, plan: Plan) -> str:
        arrays = (
            f"from_json('{values.tolist()}', 'array<double>') AS {name}"
            for name, values in plan.arrays.items()
        )
        return struct_query(plan, "AS", arrays, f"struct({SOURCE}.*)")
