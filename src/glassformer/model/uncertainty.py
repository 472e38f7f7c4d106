"""A term's confidence band, p-value and edf, as a model keeps them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import scipy

Z_95 = 1.959963984540054

ReadOut: TypeAlias = "scipy.sparse.csr_array"
"""(points, entries) weights, with a pair's cells flattened. A point is a weighted sum of a
table's entries: a value between knots, say, or the difference between two values."""


@dataclass(frozen=True, eq=False)
class FactoredBand:
    """The error of a term's estimate. Its limits also hold the table that is shown.

    Each score's covariance is factor @ factor.T, plus an independent variance for each entry.
    """

    factor: np.ndarray
    """(scores, entries, directions), with a pair's cells flattened."""
    variance: np.ndarray
    """(entries, scores)"""
    unit: float
    """The errors are counted in this, so that huge or tiny targets cannot overflow a square."""
    shift: np.ndarray | None = None
    """(entries, scores): from a shrunk table to the estimate that the band lies around."""
    stretch: np.ndarray | None = None
    """(2, entries): how far each entry's band reaches down and up, over a symmetric one."""
    df: float | None = None
    """Its errors were widened from a normal quantile to Student's on these, if they are known."""

    def compressed(self, most: int) -> "FactoredBand":
        """With at most so many directions. Each entry's own variance stays as it is."""
        if self.factor.shape[2] <= most:
            return self
        squares = (self.factor**2).sum(axis=2)
        # Every entry has an equal say, or a few vague ones would choose the directions.
        even = self.factor / np.sqrt(squares + 1e-300)[:, :, None]
        factor = self.factor @ np.linalg.eigh(even.transpose(0, 2, 1) @ even)[1][:, :, -most:]
        dropped = (squares - (factor**2).sum(axis=2)).clip(min=0)
        return replace(self, factor=factor, variance=self.variance + dropped.T)

    def limits(
        self, values: np.ndarray, read_out: "ReadOut | None" = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper 95% limits: in the shape of `values`, or (points, scores)."""
        weights, shape = _weights(values, read_out)
        shown = middle = weights @ values.reshape(self.variance.shape)
        if self.shift is not None:
            middle = shown + self.unit * (weights @ self.shift)
        down = up = self._reach(weights)
        if self.stretch is not None:
            rising, falling = weights.maximum(0), weights.minimum(0)
            sides = self.stretch, self.stretch[::-1]
            down, up = (self._reach((rising * a + falling * b).tocsr()) for a, b in sides)
        # The table lies inside with some room, which never reaches across zero.
        room = np.minimum(np.minimum(down, up) / 4, np.abs(shown) / 2)
        lower, upper = (
            np.minimum(middle - down, shown - room),
            np.maximum(middle + up, shown + room),
        )
        return lower.reshape(shape), upper.reshape(shape)

    def standard_errors(self, read_out: ReadOut) -> np.ndarray:
        """(points, scores)"""
        quantile = Z_95 if self.df is None else scipy.special.stdtrit(self.df, 0.975)
        return self._reach(read_out) / quantile

    def _reach(self, weights: ReadOut) -> np.ndarray:
        variance = weights.power(2) @ self.variance
        variance += np.column_stack([((weights @ each) ** 2).sum(axis=1) for each in self.factor])
        return Z_95 * self.unit * np.sqrt(variance)


@dataclass(frozen=True, eq=False)
class StretchedBand:
    """A band as model files of format 2 hold it: that of a refit, beside the table.

    It stretches to hold the table, with one standard error to spare, wherever the two disagree.
    """

    centre: np.ndarray
    """(entries, scores), with a pair's cells flattened."""
    spread: np.ndarray
    """A main's (scores, entries, entries) covariance, or a pair's (cells, scores) variances."""
    unit: float

    def limits(
        self, values: np.ndarray, read_out: "ReadOut | None" = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `FactoredBand.limits`, but NaN for a pair's contrasts."""
        weights, shape = _weights(values, read_out)
        centre, shown = weights @ self.centre, weights @ values.reshape(self.centre.shape)
        error = self.unit * self._errors(weights)
        return (
            np.minimum(centre - Z_95 * error, shown - error).reshape(shape),
            np.maximum(centre + Z_95 * error, shown + error).reshape(shape),
        )

    def _errors(self, weights: ReadOut) -> np.ndarray:
        if self.spread.ndim == 3:
            variances = [(weights * (weights @ each)).sum(axis=1) for each in self.spread]
            return np.sqrt(np.column_stack(variances).clip(min=0))
        # Between cells this is an upper bound, and a close one, since neighbours err together.
        bound = weights @ np.sqrt(self.spread.clip(min=0))
        return np.nan * bound if (weights.data < 0).any() else bound


def band_arrays(band: FactoredBand | StretchedBand) -> dict[str, np.ndarray]:
    return {
        name: np.asarray(part, dtype=float) for name, part in vars(band).items() if part is not None
    }


def band_from_arrays(
    arrays: Mapping[str, np.ndarray], shape: tuple[int, int]
) -> FactoredBand | StretchedBand:
    """The band of a table whose flat values have this shape, or a ValueError."""

    def part(name: str, *shapes: tuple[int, ...]) -> np.ndarray:
        if arrays[name].shape not in shapes or arrays[name].dtype != np.float64:
            raise ValueError(f"a band's {name} does not suit its table")
        return arrays[name]

    (size, n_scores), unit = shape, float(part("unit", ()))
    if "centre" in arrays:
        spread = part("spread", shape, (n_scores, size, size))
        return StretchedBand(part("centre", shape), spread, unit)
    factor = part("factor", (n_scores, size, *arrays["factor"].shape[-1:]))
    optional = {"shift": shape, "stretch": (2, size)}
    further: dict = {name: part(name, own) for name, own in optional.items() if name in arrays}
    further["df"] = float(part("df", ())) if "df" in arrays else None
    if (part("variance", shape) < -1e-9).any():  # beyond rounding
        raise ValueError("a band's variance is negative")
    return FactoredBand(factor, arrays["variance"], unit, **further)


def _weights(values: np.ndarray, read_out: "ReadOut | None") -> tuple[ReadOut, tuple[int, ...]]:
    """The read-out, by default of every entry, and the shape of its limits."""
    n_scores = values.shape[-1]
    if read_out is None:
        return scipy.sparse.eye_array(values.size // n_scores, format="csr"), values.shape
    weights = scipy.sparse.csr_array(read_out, dtype=float, copy=True)
    weights.sum_duplicates()
    return weights, (weights.shape[0], n_scores)


@dataclass(frozen=True, eq=False)
class Uncertainty:
    band: FactoredBand | StretchedBand | None = None
    p_value: float = np.nan
    note: str = ""
    """Why there is no p-value, or what a reader of it must know."""
    proportional_p: float = np.nan
    """In a survival model, the p-value for an effect that stays the same over time."""
    edf: float = np.nan
    """The term's effective degrees of freedom."""


NOT_ASKED_FOR = Uncertainty(note="The model was fitted without bands.")
EDITED = Uncertainty(note="The term was edited, so the data no longer vouch for it.")
