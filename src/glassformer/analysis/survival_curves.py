"""Each row's survival at some times, with its band."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from glassformer.common.messages import counted, quote
from glassformer.data.frames.tally import Said, warn_of_rows
from glassformer.data.grid.rows import NewRows
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.data.schema.survival import read_strata, stratum_keys
from glassformer.families.survival.family import Survival
from glassformer.families.survival.strata import UNKNOWN, Strata
from glassformer.model.model import AdditiveModel


@dataclass(frozen=True, eq=False)
class Curves:
    """Some rows as a survival model reads them."""

    model: AdditiveModel
    rows: NewRows
    score: np.ndarray
    codes: np.ndarray
    """Each row's place among the baselines."""

    @classmethod
    def of(cls, model: AdditiveModel, rows: NewRows) -> "Curves":
        codes = _codes(cast(Survival, model.family).baselines, rows)
        return cls(model, rows, model.score(rows.values, rows.offset), codes)

    @property
    def family(self) -> Survival:
        return cast(Survival, self.model.family)

    @property
    def ends(self) -> np.ndarray:
        """Each row's longest time."""
        return self.family.baselines.ends[self.codes]

    def survival(self, times: np.ndarray) -> np.ndarray:
        """(rows, times)"""
        return self.family.survival(self.score, times, self.codes)


def _codes(strata: Strata, rows: NewRows) -> np.ndarray:
    if strata.column is None:
        return np.zeros(len(rows.values), np.intp)
    levels, places = read_strata(rows.frame, strata.column)
    codes = strata.find(stratum_keys(levels))
    if (codes == UNKNOWN).any():
        raise strata.unseen(quote(levels[(codes == UNKNOWN).argmax()]))

    def wording(count: int) -> Said:
        return (
            f"Column {quote(strata.column)} has a stratum of under {ROWS_FOR_ACTUAL} rows at fit "
            f"in {counted(count, 'row')}. The model keeps no baseline, and no curve, for it."
        )

    if count := int((strata.ends[codes[places]] < 0).sum()):
        warn_of_rows(("small strata", strata.column), count, wording)
    return codes[places]
