"""The marks that `card` prints."""

from typing import TYPE_CHECKING

from glassformer.cli.console import say, show_rows

if TYPE_CHECKING:
    import pandas as pd

_LONGEST_BAND = 44


def show_marks(table: "pd.DataFrame") -> None:
    """`table` is a card's own, or that of its `check`."""
    from glassformer.cards.mark_words import findings, summary
    from glassformer.common.messages import short

    say()
    say("Checks", "bold")
    say(summary(table))
    if found := findings(table):
        lines = [(term, short(band, _LONGEST_BAND), mark) for term, band, mark in found]
        show_rows(lines, header=["term", "band", "mark"])
