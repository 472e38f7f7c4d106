"""A two-point summary of each entry's scores, so that an edit can keep the predicted total."""

import numpy as np

from glassformer.families.base import Family
from glassformer.partitions.arrays import by_row

_STEPS_TO_INVERT, _ROUNDS, _ROUND_STEPS = 10_000, 8, 50


class TypicalScores:
    """An entry's two have the spread and skew of its rows' scores, and give their mean prediction.

    One would do under a log link. A probability's answer to an edit depends on the spread too.
    """

    def __init__(
        self, family: Family, score: np.ndarray, weight: np.ndarray, intercept: float
    ) -> None:
        """The (rows, 1) score includes the offset."""
        self._family, self._intercept = family, intercept
        self._steps = np.linspace(score.min(), score.max(), _STEPS_TO_INVERT)
        self._at_steps = _predicted(family, self._steps)
        self._unit = float(np.ptp(score)) or 1.0  # so that no square overflows
        scaled = (score[:, 0] - score.min()) / self._unit
        square = scaled * scaled
        powers = scaled, square, square * scaled
        predicted = by_row(_predicted)(family, score[:, 0])
        self.amounts = [weight * each for each in (predicted, *powers)]
        """By row, what `by_entry` needs the totals of."""

    def by_entry(self, totals: np.ndarray, share: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores less the intercept, and their shares of the entry. Both are (entries, 2)."""
        mean, *moments = totals.T / np.maximum(share, 1e-300)
        steps, shares = _two_points(*moments)
        wanted = self._score_for(mean)
        scores = wanted[:, None] + self._unit * steps
        for _ in range(_ROUNDS):
            found = (shares * _predicted(self._family, scores)).sum(axis=1)
            scores += (wanted - self._score_for(found))[:, None]
        return scores - self._intercept, shares

    def rounded(self, scores: np.ndarray) -> np.ndarray:
        """To about a fiftieth of all scores' range, for an entry whose rows are too few to hide."""
        step = 2.0 ** np.round(np.log2(self._unit / _ROUND_STEPS))
        return np.round(scores / step) * step

    def _score_for(self, predicted: np.ndarray) -> np.ndarray:
        return np.interp(predicted, self._at_steps, self._steps)


def _predicted(family: Family, scores: np.ndarray) -> np.ndarray:
    """What `match_totals` adds up. It rises with the score."""
    found = family.imitator(scores.reshape(-1, 1))[1]
    return found.reshape(*scores.shape, -1)[..., -1]


def _two_points(
    first: np.ndarray, second: np.ndarray, third: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Gauss's quadrature for these raw moments: two steps from the mean, and their weights."""
    variance = (second - first**2).clip(1e-10)
    lean = (third - 3 * first * second + 2 * first**3) / (2 * variance)
    steps = lean[:, None] + np.outer(np.sqrt(lean**2 + variance), [-1, 1])
    return steps, np.abs(steps[:, ::-1]) / np.diff(steps)
