"""A pair as a small two-way table, whose bins are runs of its mains' bins."""

from dataclasses import dataclass

import numpy as np

from glassformer.fitting.simplify.bins import NO_BIN, Binning, Choice
from glassformer.fitting.simplify.merging import BinSums, best_runs

_MOST_A_SIDE, _MOST_STARTS, _MOST_LEVELS = 3, 7, 64


@dataclass(frozen=True, eq=False)
class TwoWay:
    """It is zero wherever either feature is missing, special or unseen."""

    features: tuple[int, int]
    sides: tuple[Binning, Binning]

    @property
    def shape(self) -> tuple[int, int]:
        return self.sides[0].n_bins, self.sides[1].n_bins

    @property
    def of_rows(self) -> np.ndarray:
        first, second = (side.of_rows for side in self.sides)
        return np.where(
            (first == NO_BIN) | (second == NO_BIN), NO_BIN, first * self.shape[1] + second
        )


def choose_pairs(choice: Choice, mains: list[Binning]) -> tuple[list[Binning], list[TwoWay]]:
    """The pairs that earn their cells. A main with no bins of its own takes its pair's."""
    mains, found = list(mains), []
    for position, pair in enumerate(choice.model.tables.pairs, len(mains)):
        if position in choice.left_out:
            continue
        units = [mains[j] if mains[j].n_ordinary > 1 else choice.fine[j] for j in pair.features]
        wanted = choice.wanted(position)
        table = _best_table(choice, TwoWay(pair.features, _ordinary_only(*units)), wanted)
        choice.settle(
            position, table.of_rows if table else np.full_like(mains[0].entry, NO_BIN, int), wanted
        )
        if table is None:
            continue
        found.append(table)
        for j, side in zip(table.features, table.sides, strict=True):
            if mains[j].n_ordinary < 2:
                mains[j] = choice.fine[j].with_ordinary(side.bin_of[: side.axis.n_ordinary])
    return mains, found


def _ordinary_only(first: Binning, second: Binning) -> tuple[Binning, Binning]:
    return _regrouped(first, np.arange(first.n_ordinary)), _regrouped(
        second, np.arange(second.n_ordinary)
    )


def _regrouped(side: Binning, run: np.ndarray) -> Binning:
    """With a new bin for each ordinary one, and none for the other entries."""
    bin_of = np.full(side.axis.size, NO_BIN)
    ordinary = side.bin_of[: side.axis.n_ordinary]
    bin_of[: len(ordinary)] = np.append(run, NO_BIN)[ordinary]
    return Binning(side.axis, side.entry, bin_of, side.is_ordered)


def _best_table(choice: Choice, finest: TwoWay, wanted: np.ndarray) -> TwoWay | None:
    first, second = finest.sides
    if min(finest.shape) < 2 or max(first.axis.n_levels, second.axis.n_levels) > _MOST_LEVELS:
        return None
    cell, teacher = finest.of_rows, choice.teacher
    inside = cell != NO_BIN
    amounts = teacher.share * inside, teacher.curvature * inside, wanted
    bins, spec = BinSums.of(cell * inside, finest.shape, *amounts), choice.spec
    if not bins.weight.any():
        return None
    price = choice.prices.of_cell

    def runs_of(side: Binning, table: BinSums) -> np.ndarray:
        order = np.arange(len(table)) if side.is_ordered else table.order()
        most, run = min(_MOST_A_SIDE, spec.max_bands), np.empty(len(table), int)
        run[order] = best_runs(table.take(order), most, spec.least_share(), price, least=2)
        return run

    best, most_worth = None, 0.0 if spec.drop else -np.inf
    for across in _halvings(bins.transposed(), second.is_ordered):
        down = runs_of(first, bins.transposed().merged(across).transposed())
        across = runs_of(second, bins.merged(down).transposed())
        table = bins.merged(down).transposed().merged(across)
        worth = table.gain - price * (table.weight.size + 1)
        if down.any() and across.any() and worth > most_worth:
            sides = _regrouped(first, down), _regrouped(second, across)
            best, most_worth = TwoWay(finest.features, sides), worth
    return best


def _halvings(bins: BinSums, is_ordered: bool) -> list[np.ndarray]:
    """A few ways to cut one side in two, from which the search starts."""
    rank = np.arange(len(bins)) if is_ordered else bins.order().argsort()
    cuts = np.unique(np.linspace(0, len(bins), _MOST_STARTS + 2).round().clip(1, len(bins) - 1))
    return [(rank >= cut).astype(int) for cut in cuts]
