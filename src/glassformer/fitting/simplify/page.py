"""Sweeping over the terms, and raising the price of a band until the card fits a page."""

from glassformer.fitting.simplify.bands import Banding, Choice
from glassformer.fitting.simplify.two_way import TwoWay, choose_pairs

_FEWEST_SWEEPS, _MOST_SWEEPS = 3, 12
_TERMS_ON_A_PAGE = 10
_HIGHEST_PRICE = 0.003  # as a share of the signal: a band worth more stays, page or no page
_LEAST_RISE = 1.15


def choose_terms(choice: Choice) -> tuple[list[Banding], list[TwoWay]]:
    page, highest = (
        _TERMS_ON_A_PAGE * max(choice.wishes.max_bands, 8),
        _HIGHEST_PRICE * choice.signal,
    )
    for sweep in range(1, _MOST_SWEEPS + 1):
        mains, pairs = choose_pairs(choice, choice.mains())
        excess = _count_rows(mains, pairs) / page
        if choice.wishes.drop and excess > 1 and choice.price < highest:
            choice.price = min(choice.price * max(excess**2, _LEAST_RISE), highest)
        elif sweep >= _FEWEST_SWEEPS:
            break
    return mains, pairs


def _count_rows(mains: list[Banding], pairs: list[TwoWay]) -> int:
    """As a card prints them, with a row for the values that no training row had."""
    rows = [pair.shape[0] * pair.shape[1] + 1 for pair in pairs]
    for main in (each for each in mains if each.n_bands > 1):
        has_missing = main.band[main.axis.missing] >= 0
        lacking = (main.band[main.axis.n_ordinary : main.axis.missing] < 0).sum()
        rows.append(main.n_bands + lacking + (main.axis.n_levels > 0 or not has_missing))
    return sum(rows)
