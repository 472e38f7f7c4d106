"""What a model keeps about how sure each term is."""

from dataclasses import dataclass

import numpy as np

Z_95 = 1.959963984540054


@dataclass(frozen=True, eq=False)
class Band:
    """Where the real targets put a term, and how precisely.

    The model's own table is another estimate of the same effect. A band is the refit's, and
    stretches to hold the table, with one standard error to spare, wherever the two disagree.
    """

    centre: np.ndarray
    """(entries, scores), with a pair's cells flattened."""
    spread: np.ndarray
    """A main's (scores, entries, entries) covariance, or a pair's (cells, scores) variances."""
    unit: float
    """The spread is in squares of this, so that huge or tiny targets cannot overflow it."""

    def limits(
        self, values: np.ndarray, contrast: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper 95% limits for a term's values, in their shape.

        `contrast` holds a main's (entries,) weights of the point that each entry is compared with.
        """
        centre = self.centre.reshape(values.shape)
        variance = self.spread if self.spread.ndim == 2 else np.einsum("kee->ek", self.spread)
        if contrast is not None:
            shared = self.spread @ contrast
            variance = variance - 2 * shared.T + shared @ contrast
            values, centre = values - contrast @ values, centre - contrast @ centre
        error = self.unit * np.sqrt(variance.clip(min=0)).reshape(values.shape)
        return (
            np.minimum(centre - Z_95 * error, values - error),
            np.maximum(centre + Z_95 * error, values + error),
        )


@dataclass(frozen=True, eq=False)
class Uncertainty:
    band: Band | None = None
    p_value: float = np.nan
    note: str = ""
    """Why there is no p-value, where there is none."""


NOT_ASKED_FOR = Uncertainty(note="The model was fitted without bands.")
EDITED = Uncertainty(note="The term was edited, so the data no longer vouch for it.")
