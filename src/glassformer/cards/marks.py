"""What a card's own figures say against it: thin bands, and bands against their experience."""

import numpy as np
import pandas as pd
import scipy

from glassformer.cards.printed import Printed
from glassformer.cards.scorer import Scorer
from glassformer.common.messages import counted
from glassformer.model.uncertainty import Z_95

FEW_EVENTS = 20
"""With fewer, chance alone can move a band's rate by half."""
LEVEL = 0.025
"""For all bands together, and for all terms together: so 5% for a whole card."""
AGAINST = "against experience"

COUNTS = ("poisson", "negative_binomial")


def marked_table(scorer: Scorer) -> pd.DataFrame:
    """The card's table, and then `events` and `mark`."""
    table, printed = scorer.table(), scorer.printed
    events, rarer = _events(printed, table)
    value, fitted, lower, upper = _on_link_scale(printed)
    error = (upper - lower) / (2 * Z_95)
    # Limits as wide as few events would give stand in for a count that the card does not have.
    is_thin = np.where(np.isnan(rarer), error > FEW_EVENTS**-0.5, rarer < FEW_EVENTS)
    weight, actual = table["weight"].to_numpy(), table["actual"].to_numpy()
    is_thin |= np.isnan(actual) & ~np.isnan(fitted) & (~np.isnan(actual)).any()  # a few rows
    has_rows = weight > 0
    reach = -scipy.special.ndtri(LEVEL / 2 / max(has_rows.sum(), 1))
    against = np.full(len(table), "", object)
    for term, lines in printed.by_term().items():
        at = np.array(lines)[has_rows[lines]]
        if len(at) < 2:
            continue
        # The base has no limits of its own, and its error is a part of every other band's.
        own = np.where(error[at] > 0, error[at], min(error[at][error[at] > 0], default=np.nan))
        moved = value[at] - fitted[at]
        common = min(moved[~np.isnan(moved)], key=abs, default=0.0)  # a new base changes nothing
        gap = np.abs(value[at] - common - (lower[at] + upper[at]) / 2)
        is_beyond = (np.abs(moved - common) > 1e-9) & (gap > reach * own)
        against[at[is_beyond]] = f"{AGAINST}: beyond its limits"
        # A pair's cell shows its mains' effects too, and any band an offset's.
        if term in printed.holds and printed.schema.roles.offset is None:
            figure, seen, noise = _against_the_rest(printed, value[at], weight[at], actual[at])
            noise = np.fmax(own, np.where(np.isnan(events[at]), np.nan, noise))
            is_clear = (np.abs(seen) > reach * noise) & (np.abs(figure) > Z_95 * noise)
            against[at[is_clear & (figure * seen < 0)]] = f"{AGAINST}: reversed"
    thin = np.where(is_thin & has_rows, thin_words(printed, events, rarer), "")
    return table.assign(events=events, mark=joined(thin, against))


def thin_words(printed: Printed, events: np.ndarray, rarer: np.ndarray) -> list[str]:
    def words(count: float, least: float) -> str:
        if np.isnan(count):
            return "thin"
        kind = "event" if printed.scale is None else "bad" if count == least else "good"
        return f"thin: {counted(int(least), kind)}"

    return list(map(words, events, rarer))


def joined(*marks: np.ndarray | pd.Series) -> list[str]:
    return ["; ".join(filter(None, own)) for own in zip(*marks, strict=True)]


def _events(printed: Printed, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Claims or bads, and the count of the rarer outcome. They follow from what the card shows."""
    weight = table["weight"].to_numpy()
    total = np.where(weight == 0, 0.0, weight * table["actual"].to_numpy())
    # Most and not all, since a band may share its mean with a thin one.
    is_whole = np.abs(total - total.round())[total > 0] < 0.01
    are_counts = printed.family.name in COUNTS and 2 * is_whole.sum() >= len(is_whole)
    if printed.is_weighted or not (are_counts or printed.scale is not None):
        total = np.full(len(table), np.nan)
    events = total.round()
    return events, events if printed.scale is None else np.minimum(events, (weight - total).round())


def _on_link_scale(printed: Printed) -> np.ndarray:
    """Each line's value, fitted value and limits. More is riskier."""
    figures = np.array([(x.value, x.fitted, x.lower, x.upper) for x in printed.lines], float).T
    if printed.scale is None:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(figures.clip(1e-9, 1e9))
    value, fitted, lower, upper = figures
    return -np.array([value, fitted, upper + 0.5, lower - 0.5]) / abs(printed.scale.slope)


def _against_the_rest(
    printed: Printed, value: np.ndarray, weight: np.ndarray, actual: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each band less the term's others: its figure, its outcome, and a count's error in that."""
    weight = np.where(np.isnan(actual), 0.0, weight)
    total, rest = weight * np.nan_to_num(actual), weight.sum() - weight
    with np.errstate(all="ignore"):
        figure = value - (weight @ value - weight * value) / rest
        mean = total.sum() / weight.sum()
        slope = mean if printed.scale is None else mean * (1 - mean)
        # Linear in the outcome, so that it is finite for a band with no events.
        seen = (actual - (total.sum() - total) / rest) / slope
        return figure, seen, np.sqrt((1 / weight + 1 / rest) / slope)
