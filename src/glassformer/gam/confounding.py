"""Keeping the shrinkage of other terms out of a fixed effect.

What is shrunk from a confounder's table goes to the treatment, as far as the treatment can stand in
for it. So each term has room along its own part of the fixed columns' regression on all terms, as
with a propensity score (Hahn et al. 2018). In a randomised trial those parts are about zero.
"""

from dataclasses import replace

from glassformer.families.objective import Objective
from glassformer.families.regression import Gaussian
from glassformer.gam.fit import Gam
from glassformer.gam.terms.base import Hyperprior

_ROOM = 10.0  # in standard units for each deviation of a fixed column: next to no shrinkage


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
    columns, weight = (
        gam.design.read([(k, gam.terms[k].probes().tables) for k in fixed]),
        gam.objective.weight,
    )
    squares = Objective(Gaussian(), 0 * columns[0], 1.0, 0 * weight, weight, -columns)
    found = Gam.start(gam.rows, squares, [gam.terms[k] for k in free]).solved()
    found = found.learnt(Hyperprior(trust=0.0))
    found = found.learnt(replace(found.for_tables(), floor=0.0)).centred()
    terms = list(gam.terms)
    for k, table in zip(free, found.tables, strict=True):
        terms[k] = replace(terms[k], confounding=_ROOM * table)
    return replace(gam, terms=tuple(terms))
