"""The columns that a model writes, which `predict` on the command line and every export share."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Predicted:
    """One column of the link's inverse, times the exposure if the model has one."""

    name: str
    column: int

    def of(self, prediction: np.ndarray, exposure: np.ndarray | None = None) -> np.ndarray:
        return prediction[:, self.column] * (1.0 if exposure is None else exposure)


@dataclass(frozen=True, eq=False)
class Likeliest:
    """The label of the largest column. The first wins a tie."""

    name: str
    labels: np.ndarray

    def of(self, prediction: np.ndarray, exposure: np.ndarray | None = None) -> np.ndarray:
        return self.labels[prediction.argmax(axis=1)]


Output = Predicted | Likeliest
