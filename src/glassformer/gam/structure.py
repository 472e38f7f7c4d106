"""What the user has laid down about a model's form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from glassformer.data.grid.axes import Axis

PairsWanted = Literal["auto"] | int | tuple[tuple[int, int], ...]
Shape = Literal["linear", "steps", "smooth"]


@dataclass(frozen=True, eq=False)
class Structure:
    """Features go by their positions."""

    axes: Mapping[int, Axis] = field(default_factory=dict)
    """Those that `knots` or `shape` settle."""
    pairs: PairsWanted = 0
    monotone: Mapping[int, int] = field(default_factory=dict)
    smooth: frozenset[int] = frozenset()
    """Those that may have no jump or spike."""
    seasons: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    """For a date, the periods of the calendar terms that come from it, in seconds."""
    lines: frozenset[int] = frozenset()
    """Those whose numbers have a straight line."""
    fixed: frozenset[int] = frozenset()
    """Those that are not shrunk. Their numbers have a straight line too."""
    random: frozenset[int] = frozenset()
    """Those whose levels have a normal prior, with one variance."""
    spatial: tuple[tuple[int, int], ...] = ()
    """Each surface's latitude and longitude."""
    extrapolated: frozenset[int] = frozenset()
    """Those whose trend goes on beyond the fitted range."""

    @property
    def named_pairs(self) -> tuple[tuple[int, int], ...]:
        return self.pairs if isinstance(self.pairs, tuple) else ()

    @property
    def coordinates(self) -> frozenset[int]:
        return frozenset(j for pair in self.spatial for j in pair)

    @property
    def laid_down(self) -> frozenset[int]:
        """The features that no remainder and no automatic pair may hold."""
        return self.fixed | self.random | self.lines | self.coordinates | frozenset(self.monotone)

    def table_axes(self, defaults: Sequence[Axis]) -> tuple[Axis, ...]:
        return tuple(self.axes.get(j, axis) for j, axis in enumerate(defaults))

    def select(self, features: Sequence[int]) -> "Structure":
        """The axes and pairs among some of the features."""
        new = {j: position for position, j in enumerate(features)}
        named = tuple((new[i], new[j]) for i, j in self.named_pairs if i in new and j in new)
        axes = {new[j]: axis for j, axis in self.axes.items() if j in new}
        return Structure(axes, named if self.named_pairs else self.pairs)
