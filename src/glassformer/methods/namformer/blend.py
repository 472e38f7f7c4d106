"""The share that the networks earn beside the direct GAM, and its hold on them in training.

Scores here are in the objective's standard units.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from glassformer.families.objective import Objective

_SHARES_WHILE_TRAINING = (1.0, 0.85, 0.7, 0.5)
_SHARES = np.linspace(0, 1, 21)
# The best share for test rows is mostly 0.4 to 0.8. Few held-out rows cannot say more than that.
_USUAL_SHARE, _SPREAD_OF_SHARES = 0.55, 0.2
_STIFFNESS, _FEW_ROWS = 0.2, 3000
_MOST_FOR_A_ROW = 0.1  # of the other rows' loss


class Tether:
    """Pulls a network's score on its training rows towards the direct GAM's.

    A log loss lets go of a row once it is right, and the network then grows ever surer of it.
    """

    def __init__(
        self, objective: Objective, train: np.ndarray, mains: np.ndarray, n_features: int
    ) -> None:
        # With little evidence for each table the mains are too sure as well.
        evidence, weight = objective.take(train).curvature(mains[train]).sum(), objective.weight
        self._centre = mains * evidence / (evidence + n_features * max(mains.shape[1] - 1, 1))
        # More rows hold a network back by themselves, and a tether would only hide interactions.
        fade = min(_FEW_ROWS / weight[train].sum(), 1) ** 2
        self._stiffness = _STIFFNESS * fade * weight[:, None] / weight[train].mean()

    def pull(self, rows: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The gradient for a batch, beside a mean loss whose curvature starts at one."""
        return self._stiffness[rows] * (score - self._centre[rows]) / len(rows)


def loss_in_use(held_out: Objective, score: np.ndarray, beside: np.ndarray | None) -> float:
    """The networks' mean loss in their best blend.

    Judged alone they would stop as soon as they grew too sure, which a blend mends, and before
    they had learnt what the direct GAM cannot.
    """
    if beside is None:
        return held_out.mean_loss(score)
    blends = (beside + share * (score - beside) for share in _SHARES_WHILE_TRAINING)
    return min(_tamed(held_out, blend).loss(blend) for blend in blends) / held_out.weight.sum()


def _tamed(held_out: Objective, score: np.ndarray) -> Objective:
    """With less weight on the worst row, if its loss alone could decide a comparison."""
    if not held_out.family.follows_outliers or len(score) < 2 / _MOST_FOR_A_ROW:
        return held_out
    losses = held_out.weight * held_out.family.loss(held_out.y, held_out.base + score)
    worst, weight = losses.argmax(), held_out.weight.copy()
    others = np.delete(losses, worst)
    if losses[worst] > (most := max(others.max(), _MOST_FOR_A_ROW * others.sum())) > 0:
        weight[worst] *= most / losses[worst]
    return replace(held_out, weight=weight)


def networks_share(held_out: Objective, own: np.ndarray, direct: np.ndarray) -> float:
    """Its posterior mean, from 0 to 1, on the held-out rows.

    The noise is the sandwich's if that is larger: the two differ most on rows that are hard.
    """
    held_out, change = _tamed(held_out, own), own - direct
    losses = np.array([held_out.loss(direct + share * change) for share in _SHARES])
    best = direct + _SHARES[losses.argmin()] * change
    noise = held_out.family.noise_along(held_out.y, held_out.weight, held_out.base + best, change)
    information = float((held_out.hessian(best)(change) * change).sum())
    dispersion = max(held_out.dispersion(best, 0), noise**2 / information if information > 0 else 0)
    prior = ((_SHARES - _USUAL_SHARE) / _SPREAD_OF_SHARES) ** 2 / 2
    return float(softmax(-losses / dispersion - prior) @ _SHARES)
