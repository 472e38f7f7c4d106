"""PostgreSQL: the tables are constant arrays, and the stages run in a lateral subquery."""

import json
import re
from collections.abc import Mapping

import numpy as np

from glassformer.data.spelling.durations import DAY
from glassformer.export.spellings import WHITE_SPACE
from glassformer.export.sql.dialect import (
    PLACEHOLDER_COLON,
    PLAIN_NUMBER,
    SOURCE,
    Branches,
    Dialect,
    Dictionary,
    Plan,
    Stage,
    by_code,
    case,
    quoted,
    select,
    stage_columns,
    with_clause,
)

_LONGEST_NAME = 63
_EXACT_NUMBERS = ("int4", "int8", "numeric", "int2")
# A cast of such text is an error that names no column, and 12E4567 may be a level.
_OUT_OF_RANGE = "[eE][-+]?0*(30[89]|3[1-9].|[4-9]..|[1-9]...)"

# A driver takes % for a parameter, even inside quotes.
_ESCAPED = re.compile(rf"[%\\]|{PLACEHOLDER_COLON}")

# Below 1, this setting rounds a float as it becomes text, on its way in and on its way out.
_ALL_DIGITS = (
    "SELECT CASE WHEN current_setting('extra_float_digits')::int < 1 "
    "THEN set_config('extra_float_digits', '1', true) END"
)


class PostgreSQL(Dialect):
    """A cast that a column's type lacks is an error even in a branch that is never taken.

    So values go through text, which every type has, and which keeps a float exactly. The server
    interprets each operator of each row, so the usual case is tested first and arrays start at 0.
    """

    name = "PostgreSQL"
    most_columns = 1664
    longest_name = _LONGEST_NAME
    float_type = "float8"

    def text(self, value: str) -> str:
        # An escape string means the same whatever `standard_conforming_strings` says.
        escaped = _ESCAPED.sub(lambda x: rf"\x{ord(x[0]):02x}", value)
        return "E" * (escaped != value) + quoted(escaped)

    def identifier(self, name: str) -> str:
        plain = super().identifier(name)
        escaped = _ESCAPED.sub(lambda x: rf"\{ord(x[0]):04x}", plain)
        return "U&" * (escaped != plain) + escaped

    def name_key(self, name: str) -> bytes:
        return name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore").encode()

    def typed_number(self, column: str) -> Branches:
        return [
            (_has_type(column, "float8", *_EXACT_NUMBERS), f"{column}::text::float8"),
            (_has_type(column, "float4"), f"{column}::text::float4::float8"),
            (_has_type(column, "bool"), f"{column}::text::bool::int"),
        ]

    def typed_fraction(self, column: str) -> Branches:
        others = _has_type(column, "float4", *_EXACT_NUMBERS)
        return [(f"{_has_type(column, 'float8')} OR {others}", f"{column}::float8")]

    def typed_date(self, column: str, has_zone: bool | None) -> Branches:
        return [
            (_has_type(column, "timestamptz"), _epoch(_iso(column), "timestamptz")),
            (_has_type(column, "date", "timestamp"), _epoch(_iso(column), "timestamp")),
        ]

    def typed_duration(self, column: str) -> Branches:
        """A year is 365 days, as drivers hand it to Python, where `epoch` counts 365.25."""
        years = f"extract(year FROM {column}::text::interval)::float8"
        seconds = f"{_epoch(f'{column}::text', 'interval')} - {years} * {DAY // 4}"
        return [(_has_type(column, "interval"), seconds)]

    def as_text(self, column: str) -> str:
        return f'({column}::text COLLATE "C")'

    def as_iso_text(self, column: str) -> str:
        return self.as_text(_iso(column))

    def text_number(self, text: str) -> str:
        is_number = f"{text} ~ '{PLAIN_NUMBER}' AND {text} !~ '{_OUT_OF_RANGE}'"
        return case([(is_number, self.as_float(text))])

    def stripped(self, text: str) -> str:
        # By number, so that the query also runs in a database that is not in UTF-8.
        spaces = "[" + "".join(rf"\u{ord(space):04x}" for space in WHITE_SPACE) + "]+"
        ascii_spaces = "".join(rf"\x{ord(space):02x}" for space in WHITE_SPACE if space.isascii())
        return case(
            [(f"octet_length({text}) = length({text})", f"btrim({text}, E'{ascii_spaces}')")],
            f"regexp_replace({text}, {self.text(f'^{spaces}|{spaces}$')}, '', 'g')",
        )

    def position(self, text: str, part: str) -> str:
        return f"strpos({text}, {self.text(part)})"

    def squeezed(self, text: str) -> str:
        return case([(f"{self.position(text, '  ')} = 0", text)], super().squeezed(text))

    def _look_up_in_index(self, dictionary: Dictionary, key: str) -> str:
        value = f"({self.text(json.dumps(dictionary, ensure_ascii=False))}::jsonb ->> ({key}))"
        return value if isinstance(next(iter(dictionary.values())), str) else f"{value}::int"

    def _is_printable_ascii(self, text: str) -> str:
        return f"{text} !~ '[^ -~]'"

    def _by_character(self, text: str, characters: Mapping[str, str]) -> str:
        each = f"coalesce({self.look_up(by_code(characters), 'ascii(letter)::text')}, letter)"
        letters = f"unnest(string_to_array({text}, NULL)) WITH ORDINALITY AS letters(letter, place)"
        return f"(SELECT string_agg({each}, '' ORDER BY place) FROM {letters})"

    def knots_reached(self, value: str, knots: np.ndarray) -> str:
        return f"width_bucket({value}, {_array(knots[1:])})" if len(knots) > 1 else "0"

    def element(self, array: str, position: str) -> str:
        return f"{array}[{position}]"

    def flushed(self, fraction: str) -> str:
        return f"(1 + {fraction}) - 1"

    def failure(self, message: str) -> str:
        return self.as_float(message)

    def query(self, plan: Plan) -> str:
        tables = f"{plan.prefix}tables"
        arrays = (f"{_array(values)} AS {name}" for name, values in plan.arrays.items())
        queries = [
            (f"{tables} AS NOT MATERIALIZED", select(arrays, "OFFSET 0")),
            (f"{plan.prefix}settings AS MATERIALIZED", _ALL_DIGITS),
        ]
        source = f"{plan.prefix}settings"
        for stage in plan.stages:
            # OFFSET stops the planner from pasting a column's expression into every use of it. A
            # copy of an array at each use would also crowd the processor's cache.
            rest = f"FROM {source}{f', {tables}' * stage.reads_arrays} OFFSET 0"
            queries.append((f"{stage.name} AS", select(stage_columns(stage), rest)))
            source = stage.name
        last = plan.stages[-1]
        outputs = plan.outputs([f"scored.{name}" for name in last.columns])
        scored = f"(\n{_seemingly_free(with_clause(queries), last)}\n) AS scored"
        rest = f"FROM {plan.table} AS {SOURCE} CROSS JOIN LATERAL {scored}"
        return select([f"{SOURCE}.*", *outputs], rest)


def _seemingly_free(stages: str, last: Stage) -> str:
    """The last stage's one row, at almost no estimated cost.

    The server compiles a query whose estimate is high, and with thousands of expressions that takes
    longer than scoring 100,000 rows. The first of a million rows is charged a millionth of the
    work, and a union is charged only for starting its first part, which here is empty.
    """
    nothing = f"SELECT {', '.join(f'NULL AS {name}' for name in last.columns)}, 0 AS copy"
    copies = f"{stages}\nSELECT *, generate_series(1, 1000000) FROM {last.name}"
    return f"{nothing} WHERE current_user IS NULL UNION ALL (\n{copies}\n) LIMIT 1"


def _has_type(column: str, *types: str) -> str:
    own = f"pg_typeof(coalesce({column}, NULL))"  # which is a domain's base type
    if len(types) == 1:
        return f"{own} = '{types[0]}'::regtype"
    return f"{own} = ANY ('{{{','.join(types)}}}'::regtype[])"


def _iso(column: str) -> str:
    """JSON spells a date the same under every DateStyle."""
    return f"(to_jsonb({column}) #>> '{{}}')"


def _epoch(text: str, kind: str) -> str:
    return f"extract(epoch FROM {text}::{kind})::float8"


def _array(values: np.ndarray) -> str:
    return f"'[0:{len(values) - 1}]={{{', '.join(map(repr, values.tolist()))}}}'::float8[]"
