"""DuckDB: the tables are constant lists, and the row travels through the stages as a struct."""

from collections.abc import Iterable, Mapping

from glassformer.export.spellings import WHITE_SPACE
from glassformer.export.sql.dialect import (
    PLAIN_NUMBER,
    Branches,
    Dialect,
    Dictionary,
    Plan,
    by_code,
    case,
    struct_query,
)


class DuckDB(Dialect):
    name = "DuckDB"

    def typed_number(self, column: str) -> Branches:
        is_text = f"typeof({column}) = 'VARCHAR' OR typeof({column}) LIKE 'ENUM%'"
        return [(f"NOT ({is_text})", self.as_float(column))]

    def typed_date(self, column: str, has_zone: bool | None) -> Branches:
        kind = f"typeof({column})"
        return [
            (f"{kind} = 'TIMESTAMP WITH TIME ZONE'", f"epoch(CAST({column} AS TIMESTAMPTZ))"),
            (f"{kind} = 'DATE' OR {kind} LIKE 'TIMESTAMP%'", f"epoch(CAST({column} AS TIMESTAMP))"),
        ]

    def typed_duration(self, column: str) -> Branches:
        # A duration from pandas is stored with a month for each 30 days, and `epoch` would then
        # count 365.25 days for twelve of them.
        return [(f"typeof({column}) = 'INTERVAL'", f"epoch_us(CAST({column} AS INTERVAL)) / 1e6")]

    def as_text(self, column: str) -> str:
        return f'(CAST({column} AS text) COLLATE "binary")'

    def text_number(self, text: str) -> str:
        return case([(f"regexp_matches({text}, '{PLAIN_NUMBER}')", f"TRY_CAST({text} AS DOUBLE)")])

    def stripped(self, text: str) -> str:
        spaces = "[" + "".join(rf"\x{{{ord(space):x}}}" for space in WHITE_SPACE) + "]+"
        return f"regexp_replace({text}, '^{spaces}|{spaces}$', '', 'g')"

    def is_among(self, word: str, words: Iterable[str]) -> str:
        # A long IN list would become a join.
        return f"list_contains([{', '.join(map(self.text, words))}], {word})"

    def _look_up_in_index(self, dictionary: Dictionary, key: str) -> str:
        # A cast to an enum hashes, and unlike a join it keeps the rows' order.
        keys, values = (", ".join(map(self.literal, x)) for x in (dictionary, dictionary.values()))
        return f"[{values}][enum_code(TRY_CAST({key} AS ENUM({keys}))) + CAST(1 AS bigint)]"

    def _is_printable_ascii(self, text: str) -> str:
        return f"regexp_full_match({text}, '[ -~]*')"

    def _by_character(self, text: str, characters: Mapping[str, str]) -> str:
        each = f"coalesce({self.look_up(by_code(characters), 'unicode(letter)::text')}, letter)"
        return f"list_aggregate([{each} FOR letter IN string_split({text}, '')], 'string_agg', '')"

    def failure(self, message: str) -> str:
        return f"error({message})"

    def query(self, plan: Plan) -> str:
        arrays = (f"CAST('{a.tolist()}' AS DOUBLE[]) AS {name}" for name, a in plan.arrays.items())
        return struct_query(plan, "AS NOT MATERIALIZED", arrays, "struct_pack(*COLUMNS(*))")
