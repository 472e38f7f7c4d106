"""A feature's simplest shapes, in order. They depend on no target."""

from typing import NamedTuple

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.gam.terms.atoms import atom_kinds
from glassformer.model.tables import centre

# A general-purpose prior, by kind of atom: half trends, and most of the rest steps and bends.
_VARIANCES = np.array([0.2, 0.4, 0.4, 0.1, 0.2, 0.2, 0.05, 1.0])


class Modes(NamedTuple):
    """The principal components of that prior over one table."""

    vectors: np.ndarray
    """(entries, modes), each with mean zero and about unit variance over the rows."""
    variances: np.ndarray
    """Falling from one."""


def find_modes(axis: Axis, atoms: np.ndarray, mass: np.ndarray, most: int) -> Modes:
    share = mass / mass.sum()
    atoms, root = centre(atoms, axis, share), np.sqrt(share)
    covariance = (atoms * _VARIANCES[atom_kinds(axis)]) @ atoms.T
    values, vectors = np.linalg.eigh(root[:, None] * covariance * root)
    kept = np.flatnonzero(values > max(1e-7 * values[-1], 1e-14))[::-1][:most]
    vectors = covariance @ (root[:, None] * vectors[:, kept]) / values[kept]
    return Modes(vectors, values[kept] / max(values[-1], 1e-14))
