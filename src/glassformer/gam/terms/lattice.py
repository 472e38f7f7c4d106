"""A multi-resolution basis on the sphere: Gaussian bumps on ever finer lattices.

Independent coefficients with one variance a level make a stationary process, and the variances
can imitate any Matérn covariance (Nychka et al. 2015). It depends on no target.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse, spatial

# In lattice spacings. At this width the sum of the squared bumps is even to within 5% each way.
_WIDTH, _REACH = 0.65, 2.6
_MOST_LEVELS = 20
_POWER = 1.0


class Lattice(NamedTuple):
    bumps: np.ndarray
    """(points, bumps). The squares of a whole level's add up to about one everywhere."""
    levels: np.ndarray
    """Each bump's, from zero for the widest."""
    bulk: int
    """The finest level whose spacing is over the distance of nine rows in ten from the middle."""


def on_sphere(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """(points, 3) unit vectors, from radians."""
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def build_lattice(points: np.ndarray, mass: np.ndarray, gaps: np.ndarray, most: int) -> Lattice:
    """The `most` bumps that have the most rows under them, times their width.

    `points` are unit vectors with a `mass` of rows each. `gaps` are their distances to their
    neighbours: a narrower bump could not be drawn there.
    """
    points = _turned_to_equator(points, mass)
    tree, found = spatial.KDTree(points), []
    widest = min(max(np.linalg.norm(np.ptp(points[mass > 0], axis=0)), gaps.max()), np.pi / 2)
    for level in range(_MOST_LEVELS):
        spacing = widest / 2**level
        if not (held := mass * (gaps <= 1.5 * spacing)).any():
            break
        bumps = _bumps(tree, _centres(points[held > 0], spacing), spacing)
        found.append((bumps, np.full(bumps.shape[1], level), held @ bumps**2 * spacing**_POWER))
    bumps, levels, merits = zip(*found, strict=True)
    merit = np.concatenate(merits)
    kept = np.sort(np.argsort(-merit, kind="stable")[: min(most, np.count_nonzero(merit))])
    chosen = sparse.hstack(bumps, format="csc")[:, kept].toarray(order="C")
    distances = np.linalg.norm(points - np.median(points[mass > 0], axis=0), axis=1)
    radius = np.quantile(distances, 0.9, weights=mass, method="inverted_cdf")
    level_of = np.concatenate(levels)[kept]
    bulk = np.clip(np.log2(widest / (radius + 1e-12)), 0, level_of.max())
    return Lattice(chosen, level_of, int(bulk))


def _turned_to_equator(points: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """With the rows' middle at (0, 0), where a lattice is square, wherever on Earth they lie."""
    x, y, z = mass @ points
    latitude, longitude = np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)
    quarter = np.pi / 2
    axes = on_sphere(
        latitude * np.array([1, 0, 1]) + [0, 0, quarter], longitude + quarter * np.array([0, 1, 0])
    )
    return points @ axes.T


def _centres(points: np.ndarray, spacing: float) -> np.ndarray:
    """Those of a lattice that lie around these points. Each of its rings closes on itself."""
    steps = np.arange(-1, 3)
    latitude, longitude = np.arcsin(points[:, 2].clip(-1, 1)), np.arctan2(*points[:, 1::-1].T)
    rings = np.floor(latitude / spacing)[:, None] + steps
    rings = rings.clip(-(np.pi / 2 // spacing), np.pi / 2 // spacing)[:, :, None]
    counts = np.maximum(np.round(2 * np.pi * np.cos(rings * spacing) / spacing), 1)
    places = (np.floor(longitude[:, None, None] / (2 * np.pi) * counts) + steps) % counts
    found = np.unique(rings * spacing + 2j * np.pi * places / counts)
    return on_sphere(found.real, found.imag)


def _bumps(points: spatial.KDTree, centres: np.ndarray, spacing: float) -> sparse.csc_array:
    near = points.sparse_distance_matrix(
        spatial.KDTree(centres), _REACH * spacing, output_type="ndarray"
    )
    heights = np.exp(-((near["v"] / spacing / _WIDTH) ** 2) / 2) / (np.sqrt(np.pi) * _WIDTH)
    return sparse.csc_array((heights, (near["i"], near["j"])), (points.n, len(centres)))
