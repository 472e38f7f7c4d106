"""How far a curve may rise or fall where the rows thin out.

One or two rows cannot tell a shape of their own from their noise, which is seldom normal. Given
room, they buy large effects that cancel among correlated features, and for no other row.
"""

import numpy as np

from glassformer.gam.likelihood import Likelihood, solve_penalised

_ENOUGH_ROWS = 10.0  # a rise that rests on so many is left to the evidence
_HALF_FITTED = 3.0  # one on so many, the fewest that can outvote an outlier, is fitted half way


def steadied(factor: np.ndarray, n_knots: int, mass: np.ndarray, rows: Likelihood) -> np.ndarray:
    """A prior's factor, whose thin tails have room for little more than other rows foretell.

    So a clear straight line stays straight to its end. `rows` are in the noise's units.
    """
    before = mass[:n_knots].cumsum()[:-1]
    after = mass[:n_knots].sum() - before
    beyond = np.minimum(before, after).clip(min=1)
    # In a tiny table every rise rests on few rows, so a hundredth of them counts as one at least.
    worth = beyond * max(1, 100 / (mass.sum() + 1e-100))
    if not len(thin := np.flatnonzero(worth < _ENOUGH_ROWS)) or not factor.size:
        return factor
    room = (worth[thin] / _HALF_FITTED) ** 3 / (1 - worth[thin] / _ENOUGH_ROWS)
    variances = room / (beyond[thin] * _by_row(rows.information, mass))
    tails = np.eye(len(mass))[:, thin + (after < before)[thin]]
    others = rows.beside(np.column_stack([tails, np.ones(len(mass))]))
    fit = solve_penalised(factor.T @ others.information @ factor, factor.T @ others.pull)
    rises = factor[thin + 1] - factor[thin]
    variances += ((rises @ fit) ** 2).sum(axis=1) / rows.n_free_scores
    # The prior given that each rise was seen to be zero, with an error of that variance.
    _, sizes, directions = np.linalg.svd(rises / np.sqrt(variances[:, None]), full_matrices=False)
    return factor - (factor @ directions.T * (1 - 1 / np.hypot(1, sizes))) @ directions


def _by_row(information: np.ndarray, mass: np.ndarray) -> float:
    """A usual row's information, from detail that no other term shares.

    A row between two knots gives each of them two thirds of its share, on average.
    """
    each = information.diagonal()[mass > 0] / mass[mass > 0]
    return max(1.5 * float(np.median(each)), 1e-9) if len(each) else 1.0
