"""The averaged networks, and the remainder that they leave beyond the tables."""

from dataclasses import dataclass, replace

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.settings import Transformer
from glassformer.model.tables import Tables
from glassformer.partitions.arrays import by_row


@dataclass(frozen=True, eq=False)
class Ensemble:
    """score = intercept + scale * the mean of the bags' outputs + the direct GAM"""

    bags: tuple[Network, ...]
    settings: Transformer
    intercept: np.ndarray
    scale: float
    direct: Tables | None = None
    """A GAM fitted straight to the target, already multiplied by its share of the blend."""

    def score(self, values: np.ndarray) -> np.ndarray:
        total = sum(bag.score(bin_rows(values, bag.axes)) for bag in self.bags)
        score = self.intercept + self.scale * np.asarray(total) / len(self.bags)
        return score if self.direct is None else score + self.direct.score(values)

    def attention(self, values: np.ndarray) -> np.ndarray:
        return np.mean([bag.attention(bin_rows(values, bag.axes)) for bag in self.bags], axis=0)


@dataclass(frozen=True, eq=False)
class NetworkRemainder:
    """The networks' score less a baseline: the tables as they were when fitted."""

    ensemble: Ensemble
    baseline: Tables
    features: tuple[int, ...]
    """Those that have a token. The ensemble and the baseline know no others."""

    @by_row
    def score(self, values: np.ndarray) -> np.ndarray:
        values = values[:, self.features]
        return self.ensemble.score(values) - self.baseline.score(values)

    def among(self, positions: tuple[int, ...]) -> "NetworkRemainder":
        return replace(self, features=tuple(positions[j] for j in self.features))
