"""Keeping the shrinkage of other terms out of a fixed effect.

What is shrunk from a confounder's table goes to the treatment, as far as the treatment can stand in
for it. So each term has room along its own part of the fixed columns' regression on all terms, as
with a propensity score (Hahn et al. 2018). In a randomised trial those parts are about zero.
"""

from dataclasses import dataclass, replace

import numpy as np

from glassformer.families.objective import Objective
from glassformer.families.regression import Gaussian
from glassformer.gam.fit import Gam
from glassformer.gam.terms.base import Hyperprior, Term
from glassformer.gam.terms.random import Random
from glassformer.gam.terms.smooth import Smooth
from glassformer.partitions.arrays import kept

_ROOM = 10.0  # in standard units for each deviation of a fixed column: next to no shrinkage


@dataclass(frozen=True, eq=False)
class _Squares(Objective):
    """Its noise is given. An estimate would fall to zero as a curve joined up a few groups."""

    noise: float = 1.0

    def dispersion(self, score: np.ndarray | float, edf: float) -> float:
        return self.noise


def with_confounding(gam: Gam) -> Gam:
    """For a GAM that has yet to learn its priors."""
    fixed = [k for k, term in enumerate(gam.terms) if term.is_fixed]
    free = [
        k
        for k, term in enumerate(gam.terms)
        if not (term.is_fixed or term.placing.is_diagonal or getattr(term, "direction", False))
    ]
    if not (free and any(gam.terms[k].prior.factor.size for k in fixed)):
        return gam
    columns = kept(gam.design.read([(k, gam.terms[k].probes().tables) for k in fixed]))
    weight, noise = gam.objective.weight, _design_effect(gam, columns)
    squares = _Squares(
        Gaussian(), np.zeros(columns.shape[1]), 1.0, 0 * weight, weight, -columns, noise=noise
    )
    found = Gam.start(gam.rows, squares, [gam.terms[k] for k in free]).solved()
    found = found.learnt(Hyperprior(trust=0.0))
    # With a band's room for curves: what this fit smoothed away would stay as bias.
    found = found.learnt(replace(found.for_tables(), floor=0.0, is_freed=True)).centred()
    terms = list(gam.terms)
    for k, table in zip(free, found.tables, strict=True):
        terms[k] = replace(terms[k], confounding=_ROOM * _with_line_apart(terms[k], table))
    return replace(gam, terms=tuple(terms))


def _with_line_apart(term: Term, table: np.ndarray) -> np.ndarray:
    """Or a straight effect would bring along chance wiggles that mimic the treatment."""
    if not isinstance(term, Smooth):
        return table
    line = term.atoms[:, :1]
    straight = line * (term.mass @ (line * table)) / (term.mass @ line**2 + 1e-300)
    return np.hstack([straight, table - straight])


def _design_effect(gam: Gam, columns: np.ndarray) -> float:
    """A treatment that is given to whole groups has the evidence of the groups, not of the rows."""
    weight = gam.objective.weight
    groupings = [x.placing.arrays[0].astype(np.intp) for x in gam.terms if isinstance(x, Random)]
    groupings += [] if gam.objective.clusters is None else [gam.objective.clusters]
    squares = (
        (np.bincount(x, weight * column) ** 2).sum() for x in groupings for column in columns.T
    )
    return max(1.0, max(squares, default=0.0) / weight.sum())
