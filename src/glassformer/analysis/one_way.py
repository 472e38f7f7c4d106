"""Actual against expected along one column, which need not be a feature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.evaluation import NO_ROWS
from glassformer.analysis.experience import by_score, experience, score_level
from glassformer.analysis.given import Given
from glassformer.analysis.periods import periods_of
from glassformer.analysis.segmentation import Bins
from glassformer.analysis.segments import AnyBins, By, Segmented, Segments, label_text
from glassformer.common.errors import InputError
from glassformer.common.messages import listing
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.rows import Labelled
from glassformer.families.base import ScoredRows
from glassformer.model.model import AdditiveModel


@dataclass(frozen=True, eq=False)
class OneWay:
    name: Name
    table: pd.DataFrame
    """A row a bin or level, and within it one for any periods and for each of several scores."""
    labels: list[str]
    """One a bin or level."""
    in_order: np.ndarray
    """Which of those lie along a scale, as bins do. Levels, codes and missing stand alone."""
    periods: Sequence[str] = ()
    period_name: Name = ""

    @classmethod
    def of(
        cls,
        model: AdditiveModel,
        frame: Frame,
        rows: ScoredRows,
        name: Name,
        bins: Bins | None = None,
    ) -> "OneWay":
        """For rows that are scored already. `frame` is theirs. No line is of a few rows."""
        given = Given.of(model, Labelled(frame, rows.target.value, rows.target.weight))
        segments = Segments.of(given, [By(name, name)], bins, bins_numbers=True)[0].discreet(frame)
        return cls._gathered(segments, Segmented(rows.family).add(segments.codes(frame), rows))

    @classmethod
    def read(cls, given: Given, by: By, bins: AnyBins, period: Sequence[By] = ()) -> "OneWay":
        if period:
            segments = _with_periods(given, by, period, bins)
        else:
            segments, given = Segments.of(given, [by], bins, bins_numbers=True)
        with given.shelf() as shelf:
            found = Segmented(given.model.family, shelf)
            for part in given.parts(with_groups=True):
                found.add(segments.codes(part.frame), part.scored(given.model))
            return cls._gathered(segments, found)

    @classmethod
    def _gathered(cls, segments: Segments, scored: Segmented) -> "OneWay":
        family, found = scored.family, scored.batches
        first, *second = segments.segmentations
        bands = Segments(segments.names[:1], (first,))
        width = len(second[0].labels) if second else 1
        shown, periods = bands.shown(x // width for x in found), sorted({x % width for x in found})
        codes = [band * width + period for band in shown for period in periods]
        batches = [found.get(code) for code in codes]
        table = by_score([experience(family, batches, k) for k in range(family.n_scores)])
        table["note"] = np.select(
            [table["rows"] == 0, table["ratio"].isna(), table["lower"].isna()],
            [
                f"{NO_ROWS.capitalize()}.",
                "The expected mean is not above zero, so there is no ratio.",
                "The rows or events are too few to show their noise.",
            ],
            "",
        )
        table.index = segments.index(codes, *score_level(family))
        one_way = cls(segments.names[0], table, bands.texts(shown), np.isin(shown, first.in_order))
        if not second:
            return one_way
        texts = [label_text(second[0].labels[k]) for k in periods]
        return replace(one_way, periods=texts, period_name=segments.names[1])

    def of_score(self, column: int) -> pd.DataFrame:
        n_cells = len(self.labels) * max(len(self.periods), 1)
        return self.table.iloc[column :: len(self.table) // n_cells]


def _with_periods(given: Given, by: By, period: Sequence[By], bins: AnyBins) -> Segments:
    """A word such as "year" bands the periods, and any other plain `bins` the column."""
    names = by.name, period[0].name
    own: Any
    of_periods: Any
    if not isinstance(bins, Mapping):
        own, of_periods = (None, bins) if isinstance(bins, str) else (bins, None)
    elif unknown := [key for key in bins if key not in names]:
        raise InputError(f"`bins` names {listing(unknown)}, and the columns are {listing(names)}.")
    else:
        own, of_periods = map(bins.get, names)
    bands = Segments.of(given, [by], own, bins_numbers=True)[0]
    periods = periods_of(given, period, of_periods)
    names = by.name, "period" if names[0] == names[1] else names[1]
    return Segments(names, bands.segmentations + periods.segmentations)
