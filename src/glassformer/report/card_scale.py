"""What a scorecard's points mean."""

import numpy as np

from glassformer.cards import words
from glassformer.cards.printed import Printed
from glassformer.cards.scorer import Scorer
from glassformer.common.messages import quote
from glassformer.report.figures import figure
from glassformer.report.text_tables import TextTable

_MOST_STEPS = 10  # on each side of the scale's own points


def meaning_of_bad(printed: Printed) -> str | None:
    if printed.scale is None:
        return None
    good, bad = (quote(words.class_label(printed, abs(printed.scale.toward - k))) for k in (0, 1))
    target = "the target" if printed.target is None else quote(printed.target)
    return f"A bad is a row where {target} is {bad}, and a good one where it is {good}."


def points_to_odds(scorer: Scorer) -> TextTable | None:
    """At each doubling of the odds, over the totals that the card can give."""
    if (scale := scorer.printed.scale) is None:
        return None
    figures = [scorer.values[at] for at in scorer.printed.by_term().values()]
    ends = np.array([sum(map(min, figures)), sum(map(max, figures))])
    low, high = ((ends - scale.points) / scale.pdo).clip(-_MOST_STEPS, _MOST_STEPS)
    lines = []
    for step in range(int(np.floor(low)), int(np.ceil(high)) + 1):
        odds = scale.odds * 2.0**step
        chance = f"{figure(100 / (1 + odds), 3)}%"
        lines.append([f"{scale.points + step * scale.pdo:g}", f"{figure(odds, 3)} to 1", chance])
    return TextTable(["Points", "Goods to bads", "Chance of a bad"], lines, 1, "Points to odds")
