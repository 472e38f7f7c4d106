"""A feature's simplest shapes, in order."""

from typing import NamedTuple

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.gam.terms.atoms import atom_kinds
from glassformer.model.tables import centre

# A general-purpose prior, by kind of atom: half trends, and most of the rest steps and bends.
_VARIANCES = np.array([0.2, 0.4, 0.4, 0.1, 0.2, 0.2, 0.05, 1.0])
# Effects often multiply, so a pair is much like the product of its mains (Tukey 1949).
_OWN_SHAPE = 0.5


class Modes(NamedTuple):
    """The principal components of that prior over one table."""

    vectors: np.ndarray
    """(entries, modes), each with mean zero and about unit variance over the rows."""
    variances: np.ndarray
    """Falling from one."""


def find_modes(
    axis: Axis, atoms: np.ndarray, mass: np.ndarray, most: int, shape: np.ndarray | None = None
) -> Modes:
    """A main's (entries, scores) `shape` counts as one more trend."""
    share = mass / mass.sum()
    atoms, root = centre(atoms, axis, share), np.sqrt(share)
    covariance = (atoms * _VARIANCES[atom_kinds(axis)]) @ atoms.T
    if shape is not None:
        shape = centre(shape, axis, share)
        covariance += _OWN_SHAPE * shape @ shape.T / (share @ (shape**2).sum(axis=1) + 1e-12)
    values, vectors = np.linalg.eigh(root[:, None] * covariance * root)
    kept = np.flatnonzero(values > max(1e-7 * values[-1], 1e-14))[::-1][:most]
    vectors = covariance @ (root[:, None] * vectors[:, kept]) / values[kept]
    return Modes(vectors, values[kept] / max(values[-1], 1e-14))
