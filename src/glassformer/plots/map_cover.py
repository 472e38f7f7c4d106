"""The part of a map that is drawn: the land near its training rows."""

import numpy as np
from scipy import spatial

from glassformer.data.grid.map_axes import flattened
from glassformer.model.terms import Term

_LEAST_REACH = 0.01  # of the map's diagonal, so that a village is more than a pixel
_WITH_A_NEIGHBOUR = 0.95  # the share of the rows whose land is to join a neighbour's


def covered(term: Term) -> np.ndarray:
    """A surface's rows by cell, with at least one in each cell that is near any.

    Its profile has gathered thin cells, so a row that lies alone leaves no mark.
    """
    rows, places = term.profile.rows.copy(), flattened(term.features, term.table.axes)
    land = rows[: len(places[0]), : len(places[1])]
    points = np.stack(np.meshgrid(*places, indexing="ij"), axis=-1)
    held, counts = points[land > 0], land[land > 0]
    if len(held) > 1:
        tree = spatial.KDTree(held)
        gaps = tree.query(held, [2])[0][:, 0]
        usual = np.quantile(gaps, _WITH_A_NEIGHBOUR, weights=counts, method="inverted_cdf")
        diagonal = np.linalg.norm(np.ptp(held, axis=0))
        reach = np.clip(usual, _LEAST_REACH * diagonal, 8 * _LEAST_REACH * diagonal)
        land[(tree.query(points)[0] <= reach) & (land == 0)] = 1
    return rows
