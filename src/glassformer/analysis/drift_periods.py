"""The drift table, arranged by period."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from glassformer.analysis.drift import SCORE, Line, measure_drift
from glassformer.analysis.given import Given
from glassformer.analysis.segments import AnyBins, By, label_text
from glassformer.common.messages import listing
from glassformer.model.model import AdditiveModel


@dataclass(frozen=True, eq=False)
class Drift:
    """A model, and what `Measured` holds."""

    model: AdditiveModel
    table: pd.DataFrame
    watched: list[Line]
    shares: list[list[np.ndarray]]
    p_values: np.ndarray
    estimates: dict[int, dict[str, float]]

    @classmethod
    def of(
        cls, given: Given, by: Sequence[By] = (), bins: AnyBins = None, with_limits: bool = False
    ) -> "Drift":
        return cls(given.model, *measure_drift(given, by, bins, with_limits))

    @property
    def has_periods(self) -> bool:
        return self._n_period_levels > 0

    @cached_property
    def periods(self) -> list[str]:
        return self._texts(self.table.index[:: len(self.lines)], slice(self._n_period_levels))

    @cached_property
    def lines(self) -> list[str]:
        """The names of a period's rows."""
        own = self.table.index[: int(self._is_score.argmax()) + self.model.family.n_scores]
        return self._texts(own, slice(self._n_period_levels, None))

    @property
    def n_rows(self) -> int:
        return int(self.grid("rows")[:, 0].sum())

    @cached_property
    def measures(self) -> pd.DataFrame | None:
        """A row a period, if any target was given."""
        if "weight" not in self.table:
            return None
        last = self.table.iloc[len(self.lines) - 1 :: len(self.lines)]
        own = last.iloc[:, list(self.table).index("note") + 1 :]
        own = own.astype({"rows_with_target": int})
        if not self.has_periods:
            return own.set_axis(["all"])
        return own.droplevel(list(range(self._n_period_levels, last.index.nlevels)))

    @property
    def notes(self) -> list[str]:
        """Each once, with the places that it speaks of."""
        said, found = self.grid("note"), []
        for words in filter(None, pd.unique(said.ravel())):
            periods, lines = (said == words).any(axis=1), (said == words).any(axis=0)
            places = [
                listing(np.array(names, object)[own].tolist())
                for names, own in ((self.periods, periods), (self.lines, lines))
                if not own.all()
            ]
            found.append(f"For {' and '.join(places)}: {words}" if places else words)
        return found

    def grid(self, column: str) -> np.ndarray:
        """(periods, lines)"""
        return self.table[column].to_numpy().reshape(-1, len(self.lines))

    @property
    def _n_period_levels(self) -> int:
        return self.table.index.nlevels - 1 - bool(self.model.family.score_labels)

    @property
    def _is_score(self) -> np.ndarray:
        return self.table.index.get_level_values(self._n_period_levels) == SCORE

    @staticmethod
    def _texts(index: pd.Index, levels: slice) -> list[str]:
        keys = index if isinstance(index, pd.MultiIndex) else zip(index)
        return [", ".join(map(label_text, key[levels])) or "all" for key in keys]
