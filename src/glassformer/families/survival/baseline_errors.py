"""What a survival curve's band needs of the baseline: its own error, and its tie to the terms."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class BaselineErrors:
    """One stratum's. A row's log cumulative hazard errs by the baseline's own error, and by the
    coefficients' errors times its design less the centre (Tsiatis 1981)."""

    variances: tuple[float, ...]
    """Of the logarithm at each step, were the terms known."""
    hazards: tuple[float, ...]
    """A few cumulative hazards, between which the centre is interpolated."""
    centres: tuple[tuple[float, ...], ...]
    """At each, the mean so far of the rows at risk: their design and, last, how far the middle
    of their band lies from their score."""
    least: float
    """The step that one event would have made, before there was any."""

    def __post_init__(self) -> None:
        numbers = [*self.variances, *self.hazards, self.least]
        is_table = len(self.hazards) == len(self.centres) and len({*map(len, self.centres)}) == 1
        if not (is_table and min(numbers) >= 0 and np.isfinite(self.centres).all()):
            raise ValueError("its baseline's errors are invalid")

    def centres_at(self, hazards: np.ndarray) -> np.ndarray:
        """(hazards, columns)"""
        shares = [np.interp(hazards, self.hazards, each) for each in np.eye(len(self.hazards))]
        return np.array(shares).T @ np.array(self.centres)
