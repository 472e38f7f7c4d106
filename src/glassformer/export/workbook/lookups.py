"""The sheet of knots and spellings, and the formulas that search it."""

from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.export.spellings import level_numbers, level_words, missing_codes, missing_words
from glassformer.export.workbook.entries import quantity_cells
from glassformer.export.workbook.sheet import Cell, Sheet


class Lookups:
    """Entries are numbered from 1 here.

    Text lies in cells and never in a formula, which limits its length. It is compared by EXACT,
    since MATCH and its kin ignore case and obey wildcards.
    """

    def __init__(self, sheet: Sheet, schema: Schema) -> None:
        self._sheet, self._schema = sheet, schema
        self._lists: dict[tuple, str] = {}
        sheet.add_title("Lookups", "What the Score sheet searches for each feature's entry.")
        sheet.add_headings("list", "value", "entry", freeze=True)

    def knots(self, feature: Feature, axis: Axis) -> str:
        cells = quantity_cells(feature, axis.knots)
        return self._add(feature.name, list(zip(cells, range(1, len(cells) + 1), strict=True)))[0]

    def special_entry(self, feature: Feature, axis: Axis, value: str) -> str:
        """A formula for the entry of a special code, or 0."""
        rows = [(code, axis.n_ordinary + 1 + k) for k, code in enumerate(axis.special)]
        codes, entries = self._add(feature.name, rows)
        return f"SUMPRODUCT(({codes}={value})*{entries})"

    def level_entry(self, feature: Feature, axis: Axis, value: str) -> str:
        """A formula for the entry of a known level, or 0."""
        known: list[tuple[object, int]] = [*level_words(self._schema, feature, axis).items()]
        known += level_numbers(self._schema, feature, axis).items()
        words, entries = self._add(feature.name, [(key, entry + 1) for key, entry in known])
        as_typed, trimmed = (
            f"SUMPRODUCT(MAX(EXACT({words},{text})*{entries}))"
            for text in (value, f"TRIM({value})")
        )
        return f"IF({as_typed}>0,{as_typed},{trimmed})"

    def is_missing(self, feature: Feature, value: str) -> str:
        words = tuple(word for word in missing_words(self._schema, feature) if word)
        markers, text = self._shared("(missing)", words), f"TRIM({value})"
        return f'OR({text}="",SUMPRODUCT(EXACT({markers},LOWER({text}))*1)>0)'

    def unless_missing_code(self, value: str) -> str:
        """The number, or empty text if it was declared to mean missing."""
        if not (codes := tuple(missing_codes(self._schema))):
            return value
        return f'IF(SUMPRODUCT(({self._shared("(missing)", codes)}={value})*1)>0,"",{value})'

    def _shared(self, name: str, values: tuple) -> str:
        if values not in self._lists:
            self._lists[values] = self._add(name, [(value, None) for value in values])[0]
        return self._lists[values]

    def _add(self, name: object, rows: list[tuple]) -> tuple[str, str]:
        """The ranges of the values and of their entries."""
        block = self._sheet.add_block(
            (str(name), value if isinstance(value, Cell) else Cell(value, "value"), entry)
            for value, entry in rows
        )
        return block.column("B"), block.column("C")
