"""The sheet of knots and spellings, and the formulas that search it."""

import unicodedata
from collections.abc import Iterable, Mapping

from glassformer.data.frames.columns import cell_text
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.export.doubts import shared_numbers
from glassformer.export.spellings import (
    LevelSpellings,
    known_words,
    missing_codes,
    missing_words,
    own_levels,
    special_entries,
    step_twins,
)
from glassformer.export.workbook.entries import quantity_cells
from glassformer.export.workbook.sheet import Block, Cell, Sheet

OTHER_SPACES = "\t\n\r\u00a0\u3000"
"""The formulas turn these into plain spaces."""

_SIGNS_OF_A_NUMBER = (*"0123456789０１２３４５６７８９", "inf")


class Lookups:
    """Entries are numbered from 1 here.

    Text lies in cells and never in a formula, which limits its length. It is compared by EXACT,
    since MATCH and its kin ignore case and obey wildcards.
    """

    def __init__(self, sheet: Sheet, schema: Schema) -> None:
        self._sheet, self._schema = sheet, schema
        self._lists: dict[tuple, str] = {}
        sheet.add_title("Lookups", "What the Score sheet searches for each feature's entry.")
        sheet.add_headings("list", "value", "entry", "trimmed", freeze=True)

    def knots(self, feature: Feature, axis: Axis) -> str:
        cells = quantity_cells(feature, axis.knots)
        return self._add(feature.name, zip(cells, range(1, len(cells) + 1), strict=True)).column(
            "B"
        )

    def values(self, name: str, values: Iterable[float]) -> str:
        return self._add(name, ((value,) for value in values)).column("B")

    def special_entry(self, feature: Feature, axis: Axis, value: str) -> str:
        """A formula for the entry of a special code, or of a step's edge in float32; or 0."""
        edges = step_twins(axis) if feature.kind == "number" else {}
        entries = {twin: int(axis.knots.searchsorted(knot)) for twin, knot in edges.items()}
        return self._number_entry(feature, entries | special_entries(axis), value)

    def level_entry(self, feature: Feature, axis: Axis, typed: str, text: str) -> tuple[str, str]:
        """Formulas for the entry of a known level or 0, and for whether a miss is in doubt.

        `text` is the typed cell with plain spaces.
        """
        known, trimmed = LevelSpellings.of(self._schema, feature, axis), f"TRIM({text})"
        entries = known_words(self._schema, feature, axis)
        exact = {word: entries[word] for word in map(cell_text, own_levels(feature))} | known.exact
        # TRIM also closes up the spaces within a cell, so FIND must see the level as it is.
        block = self._add(feature.name, ((x, exact[x] + 1, _trimmed(x)) for x in exact if x))
        words, own, keys = map(block.column, "BCD")
        is_same = f"EXACT({keys},{trimmed})*ISNUMBER(FIND({words},{typed}))"
        loose = {form: entry + 1 for key, entry in known.loose.items() for form in _forms(key)}
        block = self._add(feature.name, ((key, loose[key]) for key in loose if key))
        keys, near = map(block.column, "BC")
        found = self._number_entry(feature, known.numbers, _as_number(typed, trimmed))
        for way in (f"EXACT({keys},LOWER({trimmed}))*{near}", f"{is_same}*{own}"):
            found = f"IF(SUMPRODUCT(MAX({way}))>0,SUMPRODUCT(MAX({way})),{found})"
        if shared := tuple(shared_numbers(self._schema, feature, axis)):
            is_lost = f"SUMPRODUCT(({self._shared('(several levels)', shared)}={typed})*1)>0"
            found = f"IF({is_lost},NA(),{found})"
        return found, self._holds_any("(cannot be matched)", _beyond_lower(known.folding), text)

    def is_missing(self, feature: Feature, value: str) -> str:
        """For text in place of a quantity."""
        words = tuple(word for word in missing_words(self._schema) if word)
        markers, text = self._shared("(missing)", words), f"TRIM({value})"
        tests = [f'{text}=""', f"SUMPRODUCT(EXACT({markers},LOWER({text}))*1)>0"]
        if feature.has_stray_text:
            tests.append(
                f"NOT({self._holds_any('(number)', _SIGNS_OF_A_NUMBER, f'LOWER({text})')})"
            )
        return f"OR({','.join(tests)})"

    def unless_missing_code(self, value: str, otherwise: str) -> str:
        """Empty text if the number was declared to mean missing."""
        if not (codes := tuple(missing_codes(self._schema))):
            return otherwise
        return f'IF(SUMPRODUCT(({self._shared("(missing)", codes)}={value})*1)>0,"",{otherwise})'

    def _number_entry(self, feature: Feature, entries: Mapping[float, int], value: str) -> str:
        if not entries:
            return "0"
        block = self._add(feature.name, ((number, entry + 1) for number, entry in entries.items()))
        return f"SUMPRODUCT(MAX(({block.column('B')}={value})*{block.column('C')}))"

    def _holds_any(self, name: str, parts: tuple[str, ...], text: str) -> str:
        return f"SUMPRODUCT(ISNUMBER(FIND({self._shared(name, parts)},{text}))*1)>0"

    def _shared(self, name: str, values: tuple) -> str:
        if values not in self._lists:
            self._lists[values] = self.values(name, values)
        return self._lists[values]

    def _add(self, name: object, rows: Iterable[tuple]) -> Block:
        """Each row's first value goes in column B."""
        return self._sheet.add_block(
            (str(name), value if isinstance(value, Cell) else Cell(value, "value"), *rest)
            for value, *rest in rows
        )


def with_plain_spaces(word: str) -> str:
    return word.translate(dict.fromkeys(map(ord, OTHER_SPACES), " "))


def _trimmed(word: str) -> str:
    return " ".join(filter(None, with_plain_spaces(word).split(" ")))


def _forms(key: str) -> tuple[str, str]:
    return unicodedata.normalize("NFC", key), key


def _beyond_lower(folding: Mapping[str, str]) -> tuple[str, ...]:
    """The characters that `predict` would simplify further than LOWER does."""
    return tuple(
        character
        for character, fold in folding.items()
        if character not in OTHER_SPACES and character.lower() not in _forms(fold)
    )


def _as_number(typed: str, text: str) -> str:
    """Or else text. NUMBERVALUE would pass over a space and obey a per cent sign."""
    plain = f'SUBSTITUTE(SUBSTITUTE(SUBSTITUTE({text},",",".")," ","x"),"%","x")'
    return f'IF(ISNUMBER({typed}),{typed},IFERROR(_xlfn.NUMBERVALUE({plain},".",","),"x"))'
