"""Sweeping over the terms, at the lowest price of a row that keeps the card to a page."""

from dataclasses import replace

from glassformer.common.errors import InputError
from glassformer.common.messages import listing
from glassformer.fitting.simplify.bins import Binning, Choice
from glassformer.fitting.simplify.fewest import Subsets
from glassformer.fitting.simplify.two_way import TwoWay, choose_pairs

_FIRST_SWEEPS, _HALVINGS = 3, 5
_ROWS_ON_A_PAGE, _USUAL_BINS = 80, 8

Terms = tuple[list[Binning], list[TwoWay]]


def choose_terms(choice: Choice) -> Terms:
    """More bins a feature ask for a longer page. One that the highest price overruns, runs on."""
    page = _ROWS_ON_A_PAGE * max(choice.spec.max_bands / _USUAL_BINS, 1)
    for _ in range(_FIRST_SWEEPS):
        terms = _sweep(choice)
    if choice.spec.max_terms is not None:
        choice.keep_only(_best_terms(choice, *terms, choice.spec.max_terms))
        for _ in range(_FIRST_SWEEPS):
            terms = _sweep(choice)
    low, high = choice.prices.of_row, choice.prices.highest
    if not choice.spec.drop or _count_rows(*terms) <= page or high <= low:
        return terms
    best = None
    for _ in range(_HALVINGS):
        terms = _sweep(choice, price := (low * high) ** 0.5)
        if _count_rows(*terms) <= page:
            best, high = terms, price
        else:
            low = price
    return best or _sweep(choice, high)


def _best_terms(choice: Choice, mains: list[Binning], pairs: list[TwoWay], most: int) -> set[int]:
    """By their positions in the model. Territories stay, and so do mains that are not refitted."""
    held = choice.edited - choice.idle
    if len(staying := held | set(choice.zones)) > most:
        names = listing([choice.model.schema.features[j].name for j in sorted(staying)])
        raise InputError(
            f"max_terms={most} is too few. Territories and fixed, random and edited terms stay, "
            f"and there are {len(staying)}: {names}."
        )
    cells = {j: x.of_rows for j, x in enumerate(mains) if x.n_bins > 1 and j not in choice.edited}
    needs: dict[int, set[int]] = {j: set() for j in cells}
    positions = {x.features: k for k, x in enumerate(choice.model.tables.pairs, len(mains))}
    for pair in pairs:
        k = positions[pair.features]
        cells[k], needs[k] = pair.of_rows, set(pair.features) - choice.edited
    if len(cells) <= (room := most - len(held)):
        return held | set(cells)
    wanted = choice.teacher.score - sum(choice.terms[j] for j in choice.edited)
    return held | Subsets.of(choice.teacher, wanted, cells, needs).best(room, staying)


def _sweep(choice: Choice, price: float | None = None) -> Terms:
    if price is not None:
        choice.prices = replace(choice.prices, of_row=price)
    return choose_pairs(choice, choice.mains())


def _count_rows(mains: list[Binning], pairs: list[TwoWay]) -> int:
    """As a card prints them, with a row for the values that no training row had."""
    rows = [pair.shape[0] * pair.shape[1] + 1 for pair in pairs]
    for main in (each for each in mains if each.n_bins > 1):
        has_missing = main.bin_of[main.axis.missing] >= 0
        lacking = (main.bin_of[main.axis.n_ordinary : main.axis.missing] < 0).sum()
        rows.append(main.n_bins + lacking + (main.axis.n_levels > 0 or not has_missing))
    return sum(rows)
