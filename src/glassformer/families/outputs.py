"""The columns that a model writes, which `predict` on the command line and every export share."""

from dataclasses import dataclass

import numpy as np

from glassformer.families.formulas import IN_NUMPY, Formula, Given, Leaf, SideScore, translate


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


@dataclass(frozen=True)
class Computed:
    """A formula's result, as it stands: the exposure counts only where the formula names it."""

    name: str
    formula: Formula

    def of(
        self,
        prediction: np.ndarray,
        exposure: np.ndarray | None,
        score: np.ndarray,
        values: np.ndarray,
    ) -> np.ndarray:
        given = {
            "score": score[:, 0],
            "prediction": prediction[:, 0],
            "exposure": np.ones(len(score)) if exposure is None else exposure,
        }

        def leaf(x: Leaf) -> np.ndarray:
            if isinstance(x, SideScore):
                return x.tables.score(values)[:, 0]
            return given[x.name] if isinstance(x, Given) else np.array(x)

        return translate(self.formula, leaf, lambda operation, xs: IN_NUMPY[operation](*xs))


Output = Predicted | Likeliest | Computed
