"""The sheet that scores one row from the figures on the Card sheet."""

from itertools import count

import numpy as np

from glassformer.cards import cells, words
from glassformer.cards.binning import TermBinning
from glassformer.cards.scorer import Scorer
from glassformer.export.tables_only import Locator
from glassformer.export.workbook.card_cells import CardCells, CardLookups
from glassformer.export.workbook.entries import n_listed
from glassformer.export.workbook.score import ScoreSheet, look_up
from glassformer.export.workbook.sheet import Cell, Sheet

_STOPPED = (
    "Stopped: the Card sheet has a gap, an overlap, a bad figure, or other bands than before. "
    "Run `glassformer card` on this file to check it and write a new workbook."
)
_FOLLOWING = "Figures, and the edges of a number's bands, are read from the Card sheet."


class Calculator(ScoreSheet):
    """From the top: inputs, outputs, each term's figure and band, and the working."""

    def __init__(self, sheet: Sheet, lookups: CardLookups, scorer: Scorer, card: CardCells) -> None:
        super().__init__(sheet, lookups, scorer.model)
        self._scorer, self._card, self._is_followed = scorer, card, lookups.is_followed()
        self._figures = scorer.term_figures(self._example)[0]
        # A main's edges may be changed alone, so no pair shares its working.
        numbers = count(1)
        self._by_term = [
            tuple(Locator(next(numbers), j, a) for j, a in zip(x.positions, x.axes, strict=True))
            for x in scorer.binnings
        ]

    def write_card(self) -> None:
        sheet, is_points = self._sheet, self._scorer.printed.scale is not None
        sheet.add_title("Score", "Type one row into the yellow cells. An empty cell is missing.")
        state = f'IF({self._is_followed},"{_FOLLOWING}","{_STOPPED}")'
        running = f'A{sheet.add(Cell(_FOLLOWING, "note", state))}="{_FOLLOWING}"'
        self._write_inputs()
        first = sheet.next_row + 2 + (3 if is_points else 1) + 2  # a heading takes two rows
        last = first + len(self._figures) - 1
        sheet.add_headings("output", "value")
        (self._write_points if is_points else self._write_premium)(f"B{first}:B{last}", running)
        sheet.add_headings("term", self._scorer.printed.unit, "band")
        for k, binning in enumerate(self._scorer.binnings):
            self._write_term(k, binning, working_row=last + 3)
        sheet.add_headings("working", "read as", "exact match", "entry", "fraction")
        for locators in self._by_term:
            for locator in locators:
                self._write_working(locator)

    def _write_premium(self, figures: str, running: str) -> None:
        rate = f"{self._card.setting(cells.BASE_RATE)}*PRODUCT({figures})"
        if (offset := self._inputs.get("offset")) is not None:
            rate += f"*EXP(IF(ISNUMBER({offset}),{offset},NA()))"
        value = self._scorer.figures.intercept[0] * self._figures.prod()
        formula = f"IF({running},{self._per_exposure(rate)},NA())"
        self._sheet.add("prediction", Cell(value, "result", formula))

    def _write_points(self, figures: str, running: str) -> None:
        printed, sheet = self._scorer.printed, self._sheet
        assert printed.scale is not None
        formula = f"IF({running},SUM({figures}),NA())"
        total = sheet.add("points", Cell(self._figures.sum(), "result", formula))
        points, odds, pdo = map(self._card.setting, cells.SCALE)
        toward = f"({odds}*2^((B{total}-{points})/{pdo}))"
        second = printed.family.predict(self._score)[0, -1]
        for code, chance in enumerate((1 - second, second)):
            formula = f"1/(1+1/{toward})" if code == printed.scale.toward else f"1/(1+{toward})"
            name = f"probability_{words.class_label(printed, code)}"
            sheet.add(name, Cell(chance, "value effect", formula))

    def _write_term(self, k: int, binning: TermBinning, working_row: int) -> None:
        card, bands = self._card, self._card.bands
        listed = binning.line[tuple(slice(n_listed(axis)) for axis in binning.axes)]
        places = np.array(card.rows)[listed.ravel()] - bands.first + 1
        table = self._lookups.values(f"{binning.name} (row of the card)", places.tolist())
        place = look_up(table, self._by_term[k], working_row, 0, 1)
        [line] = binning.lines_of(self._example)
        band = card.texts[card.rows[line] - bands.first][1]
        self._sheet.add(
            binning.name,
            Cell(self._figures[k], "value", f"INDEX({bands.column('C')},{place})"),
            Cell(band, "note", f"INDEX({bands.column('B')},{place})"),
        )
