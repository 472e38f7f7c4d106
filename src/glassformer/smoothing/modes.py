"""A feature's simplest shapes, in order. They depend on no target."""

from dataclasses import dataclass

import numpy as np

from glassformer.data.grid.binning import BinnedRows
from glassformer.model.tables import centre
from glassformer.smoothing.atoms import TRENDS, build_atoms

_TREND_VARIANCES = {"line": 0.2, "log": 0.4, "rank": 0.4, "parabola": 0.1}


_STEP_VARIANCE, _BEND_VARIANCE, _KNOT_SPIKE_VARIANCE = 0.2, 0.2, 0.05


@dataclass(frozen=True, eq=False)
class Modes:
    """The principal components of a general-purpose prior over one table."""

    vectors: np.ndarray
    """(entries, modes), each with mean zero and about unit variance over the rows."""
    variances: np.ndarray
    """Falling from one."""


def find_modes(rows: BinnedRows, feature: int, weight: np.ndarray) -> Modes:
    axis, weight = rows.axes[feature], weight / weight.sum()
    share = rows.totals(feature, weight)
    pile = np.bincount(rows.entry[:, feature], weight * (rows.fraction[:, feature] == 0), axis.size)
    is_knot = np.arange(axis.size) < len(axis.places)
    variances = np.concatenate(
        [
            [_TREND_VARIANCES[name] for name in TRENDS],
            np.repeat([_STEP_VARIANCE, _BEND_VARIANCE], axis.size),
            np.where(is_knot, _KNOT_SPIKE_VARIANCE, 1.0),
        ]
    )
    atoms = centre(build_atoms([axis], share[None], pile[None])[0], axis, share)
    covariance, root = (atoms * variances) @ atoms.T, np.sqrt(share)
    values, vectors = np.linalg.eigh(root[:, None] * covariance * root)
    kept = np.flatnonzero(values > max(1e-7 * values[-1], 1e-14))[::-1]
    vectors = covariance @ (root[:, None] * vectors[:, kept]) / values[kept]
    return Modes(vectors, values[kept] / max(values[-1], 1e-14))
