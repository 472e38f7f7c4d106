"""A pair's axes and modes, from what its two mains have shown."""

from dataclasses import replace

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.knots import fewer_knots
from glassformer.gam.fit import Gam
from glassformer.gam.terms.base import Term
from glassformer.gam.terms.fixed import FixedPair
from glassformer.gam.terms.tensor import Side, Tensor
from glassformer.model.tables import Main


class Candidates:
    """Makes the pairs of a GAM of mains. Their priors are yet to be learnt."""

    def __init__(self, gam: Gam) -> None:
        both = zip(gam.terms, gam.tables, strict=True)
        self._mains = {x.features[0]: (x, table) for x, table in both if len(x.features) == 1}
        self._rows, self._weight = gam.rows, gam.objective.weight
        self._n_knots = int(np.clip(1.2 * self._weight.sum() ** (1 / 3), 5, 32))
        self._sides: dict[tuple[int, bytes], Side] = {}

    def pair(self, features: tuple[int, ...], axes: tuple[Axis, ...] | None = None) -> Tensor:
        axes = axes or tuple(_axis(*self._mains[j], self._n_knots) for j in features)
        is_fixed = all(j in self._mains and self._mains[j][0].is_fixed for j in features)
        first, second = map(self._side, features, axes)
        term = (FixedPair if is_fixed else Tensor).of(first, second, self._weight)
        is_fine = max(len(axis.knots) for axis in axes) > self._n_knots
        return replace(term, most_products=2 * term.most_products) if is_fine else term

    def finer(self, term: Tensor) -> Tensor | None:
        """With twice the knots, if its mains have them."""
        axes = tuple(_axis(*self._mains[j], 2 * self._n_knots) for j in term.features)
        is_finer = axes[0].size * axes[1].size > term.placing.size
        return self.pair(term.features, axes) if is_finer else None

    def _side(self, j: int, axis: Axis) -> Side:
        if (key := (j, axis.knots.tobytes())) not in self._sides:
            shape = (
                Main(self._rows.axes[j], self._mains[j][1]).on(axis) if j in self._mains else None
            )
            self._sides[key] = Side.of(self._rows, j, axis, self._weight, shape)
        return self._sides[key]


def _axis(main: Term, table: np.ndarray, n_knots: int) -> Axis:
    """A third of its knots go where the main changes, since a pair mostly changes there too."""
    [axis] = main.axes
    if main.is_straight and len(axis.knots) > 2:
        return replace(axis, knots=axis.knots[[0, -1]])
    if len(axis.knots) <= n_knots:
        return axis
    mass, values = main.mass[: len(axis.knots)], table[: len(axis.knots)]
    change = np.convolve(np.linalg.norm(np.diff(values, axis=0), axis=1), [1, 1])
    return fewer_knots(axis, 2 * mass / (mass.sum() or 1) + change / (change.sum() or 1), n_knots)
