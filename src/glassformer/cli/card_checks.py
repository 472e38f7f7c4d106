"""The marks that `card` prints."""

from typing import TYPE_CHECKING, Any

from glassformer.cli.card_flags import CardFlags
from glassformer.cli.console import say, show_rows
from glassformer.cli.judging_flags import read_bins

if TYPE_CHECKING:
    from glassformer.estimators.card import Card

_LONGEST_BAND = 44


def periods_in(flags: CardFlags) -> dict[str, Any]:
    return {"by": flags.by, "bins": read_bins(flags.bins)}


def show_marks(card: "Card", rows: tuple[Any, ...], flags: CardFlags) -> None:
    """`rows` are X, y and their weights, if there are any."""
    from glassformer.cards.mark_words import findings, summary
    from glassformer.common.messages import short

    table = card.table
    if rows:
        X, y, weights = rows
        table = card.check(X, y, sample_weight=weights, **periods_in(flags))
    say()
    say("Checks", "bold")
    say(summary(table))
    if found := findings(table):
        lines = [(term, short(band, _LONGEST_BAND), mark) for term, band, mark in found]
        show_rows(lines, header=["term", "band", "mark"])
