"""What every kind of term provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.gam.likelihood import Likelihood, Prior
from glassformer.gam.rows import Placing

WEAK = 3.0
"""The deviation of a weak prior, in standard units: odds ratios up to 400 are unremarkable."""
FREE = 50.0
"""A hyperprior's floor that shrinks by 2%."""
FLAT = 100.0
"""That of a fixed effect. It shrinks nothing, yet a level with no events stays finite."""


@dataclass(frozen=True)
class Hyperprior:
    """How priors are learnt."""

    trust: float = 1.0
    """How far the rows suffice to choose each term's form, from 0 to 1. A method has the rest."""
    floor: float = 0.0
    """The least prior variance of a trend or of one of a few levels, over its sampling variance."""
    gamma: float = 1.0
    """As in mgcv, above one it asks for that many times the evidence."""
    is_freed: bool = False
    """Whether the priors are for a band, which must also hold what the rows cannot rule out."""


class Probes(NamedTuple):
    """The shapes along which a term is tested. They owe nothing to the target."""

    tables: np.ndarray
    """(entries, probes)"""
    emphasis: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Term(ABC):
    """A table, where the rows lie on it, and its prior. Variances are relative to the noise's."""

    features: tuple[int, ...]
    axes: tuple[Axis, ...]
    placing: Placing
    mass: np.ndarray
    """The weight of the rows at each entry."""
    prior: Prior
    confounding: np.ndarray | None = None
    """(entries, shapes) that a fixed effect could stand in for. A learnt prior frees them."""
    is_straight: bool = False
    """Whether its knots lie on a straight line."""
    shared_edf: float = 0.0
    """The degrees of freedom that it has in common with other terms, where those are many."""

    @abstractmethod
    def learnt(self, rows: Likelihood, noise: float, hyperprior: Hyperprior) -> Self:
        """With the prior that the marginal likelihood favours, given what the rows say of it."""

    @abstractmethod
    def probes(self) -> Probes: ...

    @property
    def prior_as_learnt(self) -> Prior:
        """That of the coefficients whose likelihood `learnt` is given: as a rule, the entries."""
        return self.prior

    @property
    def unresolved(self) -> np.ndarray:
        """Each entry's variance in detail too fine for the prior's directions to hold."""
        return np.zeros(self.placing.size)

    @property
    def is_fixed(self) -> bool:
        """Whether its prior is flat."""
        return False

    @property
    def is_level(self) -> np.ndarray:
        """Which entries stand alone, and so may have lopsided bands."""
        return np.zeros(self.placing.size, dtype=bool)
