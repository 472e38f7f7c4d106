"""The training rows, as a method receives them."""

from dataclasses import dataclass

import numpy as np

from glassformer.data.schema import Feature


@dataclass(frozen=True, eq=False)
class Sample:
    """`values` is (rows, features), as a schema gives them; the other arrays are (rows,).

    Weights are positive. Any exposure is already folded into the target and the weight.
    A classifier's target holds class codes.
    """

    features: tuple[Feature, ...]
    values: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    offset: np.ndarray
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    exposure: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: np.ndarray | slice) -> "Sample":
        return Sample(
            self.features,
            self.values[rows],
            self.target[rows],
            self.weight[rows],
            self.offset[rows],
            None if self.groups is None else self.groups[rows],
            None if self.time is None else self.time[rows],
            None if self.exposure is None else self.exposure[rows],
        )
