"""Actual against expected along one column, which need not be a feature."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassformer.analysis.evaluation import NO_ROWS
from glassformer.analysis.experience import by_score, experience, score_level
from glassformer.analysis.given import Given
from glassformer.analysis.segmentation import Bins
from glassformer.analysis.segments import AnyBins, By, Segmented, Segments
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.rows import Labelled
from glassformer.families.base import ScoredRows
from glassformer.model.model import AdditiveModel


@dataclass(frozen=True, eq=False)
class OneWay:
    name: Name
    table: pd.DataFrame
    """A row a bin or level, and within it a row for each of several scores."""
    labels: list[str]
    """One a bin or level."""
    in_order: np.ndarray
    """Which of those lie along a scale, as bins do. Levels, codes and missing stand alone."""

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
    def read(cls, given: Given, by: By, bins: AnyBins) -> "OneWay":
        segments, given = Segments.of(given, [by], bins, bins_numbers=True)
        with given.shelf() as shelf:
            found = Segmented(given.model.family, shelf)
            for part in given.parts(with_groups=True):
                found.add(segments.codes(part.frame), part.scored(given.model))
            return cls._gathered(segments, found)

    @classmethod
    def _gathered(cls, segments: Segments, scored: Segmented) -> "OneWay":
        family, found = scored.family, scored.batches
        codes = segments.shown(found)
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
        in_order = np.isin(codes, segments.segmentations[0].in_order)
        return cls(segments.names[0], table, segments.texts(codes), in_order)

    def of_score(self, column: int) -> pd.DataFrame:
        return self.table.iloc[column :: len(self.table) // len(self.labels)]
