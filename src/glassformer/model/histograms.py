"""Histograms of the training rows, which drift is measured against."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from glassformer.data.grid.sample import Target, at_most
from glassformer.data.grid.sketch import sketch
from glassformer.model.tables import Tables
from glassformer.partitions.arrays import summed, taken

_N_BINS, MOST_ROWS_SORTED = 10, 50_000
RESOLUTION = 1e-5  # of the range of a score
_PARTS = ("score", "offset", "remainder")


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: np.ndarray
    """The least value, the cuts between the bins, and the greatest value."""
    shares: np.ndarray
    """Of the weight, in each bin."""

    @classmethod
    def of(cls, numbers: np.ndarray, weight: np.ndarray) -> "Histogram":
        """About ten bins of equal weight. With no numbers there is one, and it is empty."""
        if not len(numbers):
            return cls(np.zeros(2), np.zeros(1))
        some = at_most(MOST_ROWS_SORTED, len(numbers))
        cuts = even_cuts(*taken([numbers, weight], some))
        edges = np.array([numbers.min(), *cuts, numbers.max()])
        return cls(edges, weight_between(cuts, numbers, weight))

    @classmethod
    def checked(cls, edges: np.ndarray, shares: np.ndarray) -> "Histogram":
        """From a file, with a ValueError if it is damaged."""
        if shares.ndim != 1 or not len(shares) or edges.shape != (len(shares) + 1,):
            raise ValueError("a histogram's edges do not suit its shares")
        return cls(edges, shares)

    def bin_of(self, numbers: np.ndarray) -> np.ndarray:
        """Those beyond the ends fall in the end bins."""
        return self.edges[1:-1].searchsorted(numbers, "right")

    @property
    def has_lumps(self) -> bool:
        """Whether many rows shared some values, as in a flag, a count or a constant."""
        return len(self.shares) < _N_BINS

    def is_beyond(self, numbers: np.ndarray, slack: float = 0.0) -> np.ndarray:
        return (numbers < self.edges[0] - slack) | (numbers > self.edges[-1] + slack)


@dataclass(frozen=True, eq=False)
class ScoreCounts:
    """The training rows' score, less the intercept, and the parts of it that are no table."""

    histograms: Mapping[str, tuple[Histogram, ...]]
    """One a score, for the "score" and any "offset" and "remainder"."""
    means: Mapping[str, np.ndarray]
    fingerprint: np.ndarray
    """Of the tables that were counted, since other tables give another score."""
    tables: Tables | None = None
    """Those tables, where a card holds them beside its rounded ones. They are not saved."""

    @classmethod
    def of(
        cls, tables: Tables, score: np.ndarray, target: Target, remainder: np.ndarray | None = None
    ) -> "ScoreCounts":
        """`score` is (rows, scores), offset aside, and holds the `remainder` if there is one."""
        share, offset = target.weight / target.weight.sum(), target.offset[:, None]
        parts = {
            "score": score - tables.intercept + offset,
            "offset": offset if offset.any() else None,
            "remainder": remainder,
        }
        found = {name: part for name, part in parts.items() if part is not None}
        return cls(
            {name: _histograms(part, share) for name, part in found.items()},
            {name: share @ part for name, part in found.items()},
            _fingerprint(tables),
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "ScoreCounts | None":
        """None if there are no arrays, and a ValueError if they are damaged."""
        if not arrays:
            return None
        means = {name: arrays[f"{name}/mean"] for name in _PARTS if f"{name}/mean" in arrays}
        if "score" not in means or any(mean.ndim != 1 for mean in means.values()):
            raise ValueError("its counts of the score are incomplete")
        histograms = {
            name: tuple(
                Histogram.checked(arrays[f"{name}/{k}/edges"], arrays[f"{name}/{k}/shares"])
                for k in range(len(mean))
            )
            for name, mean in means.items()
        }
        return cls(histograms, means, arrays["fingerprint"])

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {"fingerprint": self.fingerprint}
        for name, histograms in self.histograms.items():
            arrays[f"{name}/mean"] = self.means[name]
            for k, histogram in enumerate(histograms):
                arrays |= {f"{name}/{k}/{part}": x for part, x in vars(histogram).items()}
        return arrays

    def were_counted_with(self, tables: Tables) -> bool:
        found = _fingerprint(tables)
        return found.shape == self.fingerprint.shape and np.allclose(
            found, self.fingerprint, rtol=1e-10, atol=0
        )


def tenths(numbers: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Each row's tenth of the weight. Equal numbers stay together, so there may be fewer."""
    return equal_groups(numbers, weight, _N_BINS)


def equal_groups(numbers: np.ndarray, weight: np.ndarray, count: int) -> np.ndarray:
    rank = np.unique(numbers, return_inverse=True)[1]
    return np.unique(_group_of(np.bincount(rank, weight), count), return_inverse=True)[1][rank]


def _histograms(score: np.ndarray, share: np.ndarray) -> tuple[Histogram, ...]:
    """Scores that differ only by rounding count as one, so that no cut falls between them."""
    steps = RESOLUTION * np.ptp(score, axis=0)
    even = (
        np.round(x / step) * step if step else x for x, step in zip(score.T, steps, strict=True)
    )
    return tuple(_with_round_ends(Histogram.of(x, share), x) for x in even)


def _with_round_ends(histogram: Histogram, numbers: np.ndarray) -> Histogram:
    """The least and the greatest offset would each be one row's."""
    least, most = sketch("number", numbers).span()
    return Histogram(np.array([least, *histogram.edges[1:-1], most]), histogram.shares)


def _fingerprint(tables: Tables) -> np.ndarray:
    flat = (table.values.ravel() for table in tables.by_term)
    return np.array([np.abs(each) @ np.linspace(1, 2, len(each)) / len(each) for each in flat])


def even_cuts(numbers: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Midway between two values, so that rounding cannot move a common one across a cut."""
    distinct, rank = np.unique(numbers, return_inverse=True)
    before = np.arange(len(distinct) - 1)
    if len(distinct) > _N_BINS:
        before = np.flatnonzero(np.diff(_group_of(np.bincount(rank, weight), _N_BINS)))
    return distinct[before] / 2 + distinct[before + 1] / 2


@summed
def weight_between(cuts: np.ndarray, numbers: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """In each bin. With a few cuts, comparing with each is quicker than a search."""
    bins = np.zeros(len(numbers), np.uint8)
    for cut in cuts:
        bins += (numbers >= cut).view(np.uint8)
    return np.bincount(bins, weight, len(cuts) + 1)


def _group_of(mass: np.ndarray, count: int) -> np.ndarray:
    middle = (mass.cumsum() - mass / 2) / mass.sum()
    return (count * middle).astype(int).clip(max=count - 1)
