"""A card's marks in words, for its page and the terminal."""

import pandas as pd

from glassformer.cards.band_tests import UNSTABLE
from glassformer.cards.marks import AGAINST
from glassformer.common.messages import counted


def summary(table: pd.DataFrame) -> str:
    marks = table["mark"].str
    said = (
        f"Thin: {counted(int(marks.contains('thin').sum()), 'band')}. "
        f"{AGAINST.capitalize()}: {counted(int(marks.contains(AGAINST).sum()), 'band')}."
    )
    if "period_p_value" not in table:
        return f"{said} Changes over time were not checked: that takes rows and their periods."
    n_terms = table.loc[marks.contains(UNSTABLE), "term"].nunique()
    said += f" Unstable from period to period: {counted(n_terms, 'term')}."
    if n_untested := table.loc[table["period_p_value"].isna(), "term"].nunique():
        said += f" Too few rows, or no band in two periods, to tell: {counted(n_untested, 'term')}."
    return said


def findings(table: pd.DataFrame) -> list[tuple[str, str, str]]:
    """The term, the band and the mark. An unstable term is given once."""
    found = []
    for term, lines in table.groupby("term", sort=False):
        own = lines["mark"].str.removesuffix(UNSTABLE).str.removesuffix("; ")
        if (own != lines["mark"]).any():
            found.append((str(term), "(all)", UNSTABLE))
        found += [(str(term), x, mark) for x, mark in zip(lines["band"], own, strict=True) if mark]
    return found
