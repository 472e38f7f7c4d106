"""A baseline for each stratum. A model with no strata has one stratum."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, quote
from glassformer.data.frames.names import Name
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL, SEVERAL_ROWS
from glassformer.data.schema.survival import ENTRY, EVENT, STRATUM, TIME, stratum_keys
from glassformer.families.survival.curves import Baseline

UNKNOWN = -1
"""The code of a stratum that the model does not name."""


@dataclass(frozen=True)
class Strata:
    """A small stratum's baseline would show its rows' outcomes, so that is left empty."""

    baselines: tuple[Baseline, ...]
    column: Name | None = None
    levels: tuple[str, ...] = ()
    n_unnamed: int = 0
    """How many more there were at fit, with too few rows to be named."""

    def __post_init__(self) -> None:
        if len(self.baselines) != (1 if self.column is None else len(self.levels)):
            raise ValueError("its baseline hazards do not match its strata")

    @classmethod
    def named(cls, column: Name, levels: list[str], codes: np.ndarray) -> Self:
        """Those of the training rows, with no baselines yet."""
        kept = tuple(levels[k] for k in np.flatnonzero(np.bincount(codes) >= SEVERAL_ROWS))
        return cls((Baseline(),) * len(kept), column, kept, len(levels) - len(kept))

    def fitted(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> Self:
        baselines = [Baseline()] * len(self.levels)
        for code, rows in rows_by_code(self.codes(y)):
            if code != UNKNOWN and len(rows) >= ROWS_FOR_ACTUAL:
                baselines[code] = Baseline.of(y[rows, :STRATUM], weight[rows], score[rows])
        return replace(self, baselines=tuple(baselines))

    def codes(self, y: np.ndarray) -> np.ndarray:
        """Each row's place among the baselines, from its target."""
        return np.zeros(len(y), np.intp) if self.column is None else self.find(y[:, STRATUM])

    def find(self, keys: np.ndarray) -> np.ndarray:
        return self._keys.get_indexer(pd.Index(keys))

    def unseen(self, where: str) -> InputError:
        small = f", or that had under {SEVERAL_ROWS} rows" * bool(self.n_unnamed)
        known = f" The model has {listing(self.levels)}." if self.levels else ""
        return InputError(
            f"Column {quote(self.column)} has a stratum that was never seen at fit{small}, so it "
            f"has no baseline: {where}.{known} `predict` gives hazard ratios for any row."
        )

    def check_seen(self, y: np.ndarray) -> None:
        """Where some strata were too small to name, a new one cannot be told from those."""
        if not self.n_unnamed and (count := int((self.codes(y) == UNKNOWN).sum())):
            raise self.unseen(f"in {counted(count, 'row')}")

    def __getitem__(self, code: int) -> Baseline:
        return Baseline() if code == UNKNOWN else self.baselines[code]

    @cached_property
    def ends(self) -> np.ndarray:
        """Each one's longest follow-up, or -1 if it has no baseline. `UNKNOWN` reads the last."""
        return np.array([*(-1.0 if x == Baseline() else x.end for x in self.baselines), -1.0])

    @property
    def end(self) -> float:
        return float(self.ends.max())

    def at(self, times: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """(rows, times) cumulative hazards. Past a stratum's end they stay flat."""
        present, places = np.unique(codes, return_inverse=True)
        return np.array([self[code].at(times) for code in present]).reshape(-1, len(times))[places]

    def at_entry(self, y: np.ndarray) -> np.ndarray:
        found = np.empty(len(y))
        for code, rows in rows_by_code(self.codes(y)):
            found[rows] = self[code].at(y[rows, ENTRY])
        return found

    def met_by(self, y: np.ndarray) -> np.ndarray:
        """The hazard in each row's own follow-up."""
        found = np.empty(len(y))
        for code, rows in rows_by_code(self.codes(y)):
            found[rows] = self[code].met_by(y[rows])
        return found

    def within(self, y: np.ndarray) -> np.ndarray:
        """The target with each row's follow-up cut off at its baseline's end."""
        cut, end = y.copy(), self.ends[self.codes(y)]
        cut[:, EVENT] *= y[:, TIME] <= end
        cut[:, [TIME, ENTRY]] = y[:, [TIME, ENTRY]].clip(max=end[:, None])
        return cut

    @cached_property
    def _keys(self) -> pd.Index:
        return pd.Index(stratum_keys(self.levels))


def rows_by_code(codes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    order = codes.argsort(kind="stable")
    present, starts = np.unique(codes[order], return_index=True)
    return zip(present.tolist(), np.split(order, starts[1:]), strict=False)
