"""A model's measures on some rows, segment by segment."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from glassformer.analysis.estimates import measure_batches
from glassformer.analysis.experience import experience
from glassformer.analysis.given import Given
from glassformer.analysis.segments import AnyBins, By, Segmented, Segments
from glassformer.common.arguments import check_flag
from glassformer.common.messages import listing, warn
from glassformer.data.schema.survival import TIME
from glassformer.families.base import Family
from glassformer.families.batches import Batches
from glassformer.families.measures import ACTUAL_OVER_EXPECTED, AMOUNT_GINI, has_negatives
from glassformer.families.survival.family import Survival

NO_ROWS = "there are no rows"
_RATIO = ACTUAL_OVER_EXPECTED.name


def evaluation(given: Given, by: Sequence[By], bins: AnyBins, intervals: bool) -> pd.DataFrame:
    check_flag("intervals", intervals)
    segments, given = Segments.of(given, by, bins)
    with given.shelf() as shelf:
        found = Segmented(given.model.family, shelf)
        for part in given.parts(with_groups=intervals):
            found.add(segments.codes(part.frame), part.scored(given.model))
        codes = segments.shown(found.batches)
        frame, reasons = measure_segments(found, codes, intervals)
    _warn_of_gaps(reasons, segments.texts(codes) if by else None)
    return frame.set_axis(segments.index(codes))


def measure_segments(
    found: Segmented, codes: Sequence[int], intervals: bool
) -> tuple[pd.DataFrame, list[str]]:
    """A row a code, and for each the reason for any empty cells."""
    family, batches = found.family, [found.batches.get(code) for code in codes]
    lines = [{} if x is None else measure_batches(x, intervals=intervals) for x in batches]
    measures, names = pd.DataFrame(lines), [measure.name for measure in family.measures]
    has_ratio = intervals and _RATIO in names
    totals = [experience(family, batches, k, limits=has_ratio) for k in range(family.n_scores)]
    if has_ratio:  # these limits allow for few events
        for side in ("lower", "upper"):
            measures[f"{_RATIO}_{side}"] = totals[0][side].where(measures[_RATIO].notna())
    reasons = [_reason(x, measures.iloc[k]) for k, x in enumerate(batches)]
    parts = totals[0]["rows"], measures[names], _means(family, totals), measures.drop(columns=names)
    return pd.concat(parts, axis=1), reasons


def _means(family: Family, totals: Sequence[pd.DataFrame]) -> pd.DataFrame:
    suffixes = [f"_{label}" for label in family.score_labels] or [""]
    means = (x[["actual", "expected"]].add_suffix(s) for x, s in zip(totals, suffixes, strict=True))
    return pd.concat([totals[0]["weight"], *means], axis=1)


def _reason(batches: Batches | None, line: pd.Series) -> str:
    """Nothing is said of the measures that a negative target never has."""
    if batches is None:
        return f"Every measure is empty, since {NO_ROWS}"
    empty = list(line.index[line.isna()])
    if empty and has_negatives(batches):
        empty = [name for name in empty if not name.startswith((AMOUNT_GINI.name, _RATIO))]
    whole = [name for name in empty if not name.endswith(("_lower", "_upper"))]
    empty = [name for name in empty if name in whole or name.rpartition("_")[0] not in whole]
    if not empty:
        return ""
    return f"{', '.join(empty)} {'is' if len(empty) == 1 else 'are'} empty, since {_cause(batches)}"


def _cause(batches: Batches) -> str:
    first = next(iter(batches))
    if batches.n_rows == 1:
        return "there is only one row"
    if all(np.all(rows.target.value == first.target.value[0]) for rows in batches):
        return "the target has only one class or value"
    if all(np.all(rows.score == first.score[0]) for rows in batches):
        return "every row has the same score"
    if not batches.family.events(first.target.value)[0] and batches.is_held:
        return "there are no events"
    if isinstance(family := batches.family, Survival):
        ends = family.baselines.ends[family.baselines.codes(y := batches.whole.target.value)]
        if ends.max() < 0:
            return "the strata are too small to have baselines"
        if family.horizon is not None and np.minimum(ends, y[:, TIME]).max() < family.horizon:
            return "no row was followed so long"
    return "the rows or groups are too few, or the score is perfect on them"


def _warn_of_gaps(reasons: Sequence[str], labels: Sequence[str] | None) -> None:
    places = defaultdict(list)
    for k, reason in enumerate(reasons):
        places[reason].append(None if labels is None else labels[k])
    for reason, own in places.items():
        if reason:
            warn(f"{reason}." if labels is None else f"For {listing(own)}: {reason}.")
