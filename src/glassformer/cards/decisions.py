"""A card's reason codes, cut-off table, and actual against expected by band."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.reasons import Cells, ranked_reasons
from glassformer.cards.scorer import Scorer
from glassformer.common.errors import InputError
from glassformer.data.frames.names import NameIndex
from glassformer.data.grid.sample import Sample
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL


def card_reasons(
    scorer: Scorer, values: np.ndarray, cells: Cells, top: int, threshold: float, wording: Any
) -> pd.DataFrame:
    """By the points lost, or the loading, against each term's best band."""
    figures = [scorer.values[np.unique(binning.line)] for binning in scorer.binnings]

    def effects_in(rows: slice) -> tuple[np.ndarray, int]:
        own = scorer.term_figures(values[rows])
        if scorer.printed.scale is None:
            return (own / [each.min() for each in figures] - 1).round(12), 1
        return np.array([each.max() for each in figures]) - own, 1

    names = _worded([binning.name for binning in scorer.binnings], wording)
    return ranked_reasons(scorer.model, names, effects_in, len(values), cells, top, threshold)


def _worded(names: list[str], wording: Any) -> list[Any]:
    if not isinstance(wording, Mapping | None):
        raise InputError(
            f'`wording` must be a dict, such as {{"age": "Too young"}}, not {wording!r}.'
        )
    index = NameIndex(names, "term")
    given = {index.position(str(name)): words for name, words in (wording or {}).items()}
    return [given.get(k, name) for k, name in enumerate(names)]


def cutoff_table(scorer: Scorer, sample: Sample) -> pd.DataFrame:
    """A row for each total that some row has. Those with at least as many points are approved."""
    scale = scorer.printed.scale
    if scale is None:
        raise InputError("Cut-offs are for a scorecard, and this card is a rating table.")
    points, rank = np.unique(scorer.term_figures(sample.values).sum(axis=1), return_inverse=True)
    weight, outcomes = sample.target.weight, np.array(scorer.model.scored(sample).outcome(), float)
    is_bad, chance = 1 - outcomes if scale.toward else outcomes
    rows, approved, bad, expected = (
        np.bincount(rank, amounts)[::-1].cumsum()[::-1]
        for amounts in (None, weight, weight * is_bad, weight * chance)
    )
    with np.errstate(invalid="ignore"):
        return pd.DataFrame(
            {
                "cutoff": points,
                "approval_rate": approved / approved[0],
                "bad_rate": bad / approved,
                "expected_bad_rate": expected / approved,
                "bads_declined": 1 - bad / bad[0],
                "approved": rows,
            }
        )


def round_cutoffs(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that come nearest to approving 100%, 95% and so on."""
    gaps = np.abs(table["approval_rate"].to_numpy()[:, None] - np.linspace(0.05, 1, 20))
    return table.iloc[np.unique(gaps.argmin(axis=0))]


def spaced_cutoffs(table: pd.DataFrame) -> pd.DataFrame:
    """Without those so near another that the difference would be a few rows' outcomes."""
    approved, kept = table["approved"].to_numpy(), [0]
    for k in range(1, len(table)):
        if min(approved[kept[-1]] - approved[k], approved[k]) >= ROWS_FOR_ACTUAL:
            kept.append(k)
    return table.iloc[kept]


def experience(scorer: Scorer, sample: Sample) -> pd.DataFrame:
    """For each line: these rows' `share` of the weight, and `actual` and `expected` means.

    A line with a few rows has no `actual`.
    """
    scale, scored = scorer.printed.scale, scorer.model.scored(sample)
    outcomes = np.array(scored.outcome(), dtype=float)
    if scale is not None and scale.toward:
        outcomes = 1 - outcomes
    share = scored.weight / scored.weight.sum()
    sums = np.zeros((4, len(scorer.values)))
    for binning in scorer.binnings:
        line = binning.lines_of(sample.values)
        sums += [
            np.bincount(line, x, len(scorer.values)) for x in (None, share, *(share * outcomes))
        ]
    with np.errstate(invalid="ignore"):
        actual, expected = sums[2:] / sums[1]
    actual[sums[0] < ROWS_FOR_ACTUAL] = np.nan
    return pd.DataFrame({"share": sums[1], "actual": actual, "expected": expected})
