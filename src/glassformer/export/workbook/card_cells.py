"""Formulas that keep the calculator in step with edits to the Card sheet.

Figures, and the edges of a number's bands, are read from that sheet. Any other change to a band
stops the calculator, since it would go on binning rows as before.
"""

from dataclasses import dataclass
from itertools import pairwise

from glassformer.cards.binning import TermBinning
from glassformer.cards.labels import Band, edge_label
from glassformer.cards.scorer import Scorer
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.export.workbook.lookups import Lookups
from glassformer.export.workbook.sheet import Block, Cell, Sheet

_BELOW_ALL = -1e307


@dataclass(frozen=True)
class CardCells:
    """Where things lie on the Card sheet."""

    bands: Block
    rows: list[int]
    """For each of the card's lines."""
    texts: list[tuple[str, str]]
    """The term and the band in each row of `bands`."""
    settings: dict[str, int]
    n_figures: int

    def cell(self, letter: str, row: int) -> str:
        return f"'{self.bands.sheet.name}'!${letter}${row}"

    def setting(self, name: str) -> str:
        return self.cell("C", self.settings[name])


class CardLookups(Lookups):
    def __init__(self, sheet: Sheet, scorer: Scorer, card: CardCells) -> None:
        super().__init__(sheet, scorer.schema)
        self._scorer, self._card = scorer, card
        self._live: dict[Axis, str] = {}
        self._labels: dict[int, str] = {}
        for binning, feature in zip(scorer.binnings, scorer.schema.features, strict=False):
            if self._has_plain_ranges(binning, feature):
                self._follow_edges(binning, feature)

    def knots(self, feature: Feature, axis: Axis) -> str:
        return self._live.get(axis) or super().knots(feature, axis)

    def is_followed(self) -> str:
        """A formula for whether the Card sheet is still one that the calculator can score."""
        card, bands = self._card, self._card.bands
        expected = self._add(
            "(the card's rows)",
            (
                (Cell(term, "value"), Cell(band, "value", self._labels.get(row)))
                for row, (term, band) in enumerate(card.texts, bands.first)
            ),
        )
        figures = bands.column("C")
        tests = [
            f"SUMPRODUCT(1-EXACT({bands.column(own)},{expected.column(other)}))=0"
            for own, other in ("AB", "BC")
        ]
        tests += [
            f"ROWS({figures})={len(card.texts)}",
            f"COUNT('{bands.sheet.name}'!$C:$C)={card.n_figures}",
            f"MIN('{bands.sheet.name}'!$C:$C)>0"
            if self._scorer.printed.scale is None
            else f"SUMPRODUCT(MOD({figures},1))=0",
        ]
        return f"IFERROR(AND({','.join(tests)}),FALSE)"

    def _has_plain_ranges(self, binning: TermBinning, feature: Feature) -> bool:
        starts = binning.axes[0].knots[1:].tolist()
        if feature.kind != "number" or not starts:
            return False
        spans = pairwise([-float("inf"), *starts, float("inf")])
        labels = (binning.labels[line] for line in binning.line.tolist())
        return all(Band(x).label(feature) == own for x, own in zip(spans, labels, strict=False))

    def _follow_edges(self, binning: TermBinning, feature: Feature) -> None:
        """Each edge is read from the end of a band. The next band must start with the same."""
        [axis], top = binning.axes, self._sheet.next_row
        rows = [self._card.rows[line] for line in binning.line[: len(axis.knots)]]
        listed: list[tuple[Cell, ...]] = [(Cell(_BELOW_ALL, "value"),)]
        for k, (row, edge) in enumerate(zip(rows, axis.knots[1:].tolist(), strict=False), top + 1):
            band = self._card.cell("B", row)
            text = f'MID({band},FIND("< ",{band})+2,99)'
            number = Cell(edge, "value", f'_xlfn.NUMBERVALUE(C{k},".","_")')
            listed.append((number, Cell(edge_label(feature, edge), "value", text)))
        self._live[axis] = self._add(feature.name, listed).column("B")
        self._labels[rows[0]] = f'"< "&C{top + 1}'
        for k, row in enumerate(rows[1:-1], top + 1):
            self._labels[row] = f'IF(B{k}<B{k + 1},C{k}&" to < "&C{k + 1},"")'
        self._labels[rows[-1]] = f'">= "&C{top + len(rows) - 1}'
