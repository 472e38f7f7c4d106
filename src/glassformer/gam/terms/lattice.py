"""A multi-resolution basis on the sphere: Gaussian bumps on ever finer lattices.

Independent coefficients with one variance a level make a stationary process, and the variances can
imitate any Matérn covariance. The basis depends on no target.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse, spatial

# In lattice spacings. Narrower bumps draw a smooth surface with ripples; wider ones lose detail.
_WIDTH, _REACH = 0.7, 2.8
_RIPPLE = 0.1  # a whole level's variance is even to within this share
_MOST_LEVELS = 20


class Lattice(NamedTuple):
    bumps: np.ndarray
    """(points, bumps). The squares of a whole level's add up to about one everywhere."""
    levels: np.ndarray
    """Each bump's, from zero for the widest."""
    depths: np.ndarray
    """How often each level halves the region that holds nine rows in ten."""

    @property
    def left_out(self) -> np.ndarray:
        """(points, levels): the share of the variance that is in bumps which were not kept."""
        kept = self.bumps**2 @ np.eye(len(self.depths))[self.levels]
        return (1 - kept / (1 - _RIPPLE)).clip(min=0)


def on_sphere(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """(points, 3) unit vectors, from radians."""
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def build_lattice(points: np.ndarray, mass: np.ndarray, gaps: np.ndarray, most: int) -> Lattice:
    """The `most` bumps that the rows can tell most about, if the surface is rough.

    `points` are unit vectors with a `mass` of rows each. `gaps` are their distances to their
    neighbours: a much narrower bump could not be drawn there.
    """
    points = _turned_to_equator(points, mass)
    tree, found = spatial.KDTree(points), []
    widest = min(max(np.linalg.norm(np.ptp(points[mass > 0], axis=0)), gaps.max()), np.pi / 2)
    for level in range(_MOST_LEVELS):
        spacing = widest / 2**level
        if not (held := mass * (gaps <= 1.5 * spacing)).any():
            break
        bumps = _bumps(tree, _centres(points[held > 0], spacing), spacing)
        found.append((bumps, np.full(bumps.shape[1], level), held @ bumps**2 * np.sqrt(spacing)))
    by_level, levels, merits = zip(*found, strict=True)
    merit = np.concatenate(merits)
    kept = np.sort(np.argsort(-merit, kind="stable")[: min(most, np.count_nonzero(merit))])
    chosen = sparse.hstack(by_level, format="csc")[:, kept].toarray(order="C")
    level_of = np.concatenate(levels)[kept]
    bulk = int(np.clip(np.log2(widest / (_radius(points, mass) + 1e-12)), 0, level_of.max()))
    return Lattice(chosen, level_of, np.arange(level_of.max() + 1) - bulk)


def _radius(points: np.ndarray, mass: np.ndarray) -> float:
    """Of the circle around the middle that holds nine rows in ten."""
    middle = np.quantile(points, 0.5, axis=0, weights=mass, method="inverted_cdf")
    distances = np.linalg.norm(points - middle, axis=1)
    return float(np.quantile(distances, 0.9, weights=mass, method="inverted_cdf"))


def _turned_to_equator(points: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """With the rows' middle at (0, 0), where a lattice is square, wherever on Earth they lie."""
    x, y, z = mass @ points
    latitude, longitude, quarter = np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x), np.pi / 2
    up_east_north = [[latitude, 0, latitude + quarter], [longitude, longitude + quarter, longitude]]
    return points @ on_sphere(*np.array(up_east_north)).T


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
