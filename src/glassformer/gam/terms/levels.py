"""The prior of levels, special codes and the missing value: Student's t, with a common scale."""

import numpy as np

from glassformer.gam.terms.base import WEAK, Hyperprior

# Heavy enough for one level to stand far from hundreds, and within 1% of a normal prior's error
# where the effects are normal.
_TAIL_DF = 8.0
FEW_LEVELS = 10  # past this a factor is a random effect, as a mixed model would have it


def lone_levels(n_rows: np.ndarray, n_rows_in_all: float) -> np.ndarray:
    """One row cannot tell its level's effect from its own noise, unless most rows are like it."""
    is_lone = n_rows < 2
    return is_lone & (n_rows[is_lone].sum() < n_rows_in_all / 2)


def updated_levels(
    variances: np.ndarray, signal: np.ndarray, noise: np.ndarray, is_lone: np.ndarray
) -> np.ndarray:
    """One Fellner–Schall step for the scale, and then each level's own variance.

    `signal` and `noise` are the two terms of the marginal likelihood's derivative in each variance.
    A lone level has no say in the scale, and gets no more than it.
    """
    is_known = ~is_lone & (noise > 0)
    if not is_known.any():  # a quarter of one row's noise
        return np.full(len(variances), 1 / 16)
    squares, edf = variances**2 * signal * is_known, variances * noise * is_known
    scale = (edf.sum() + 1e-300) / ((edf / variances).sum() + 1e-300)
    scale *= np.clip(((squares / variances).sum() + 1e-300) / (edf.sum() + 1e-300), 0.02, 50)
    return ((_TAIL_DF * scale + squares) / (_TAIL_DF + edf)).clip(1e-12, 1e8)


def level_floors(
    information: np.ndarray, n_levels: int, noise: float, hyperprior: Hyperprior
) -> np.ndarray:
    """The least prior variances. In a table, a thin level has no more room than a usual one.

    In a band each of a few levels is free, and many keep the error of their variance's estimate.
    """
    n_levels = max(n_levels, 1)
    few = hyperprior.floor * min(FEW_LEVELS / n_levels, 1) ** 4
    usual = np.maximum(information, information.sum() / n_levels) + 1e-300
    floors = few / usual
    if hyperprior.is_freed:
        floors = np.maximum(few / (information + 1e-300), np.sqrt(2 / n_levels) / usual)
    return floors.clip(max=WEAK**2 / noise)
