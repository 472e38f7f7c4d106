"""Setting up a GAM of mains from binned rows, and fitting it by the evidence alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glassformer.common.parallel import map_chunks
from glassformer.data.grid.binning import BinnedRows, bin_rows
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective
from glassformer.gam.confounding import with_confounding
from glassformer.gam.fit import Gam
from glassformer.gam.pairs import with_pairs
from glassformer.gam.structure import Structure
from glassformer.gam.terms.atoms import KINDS, atom_kinds
from glassformer.gam.terms.base import Hyperprior, Term
from glassformer.gam.terms.factor import WideFactor
from glassformer.gam.terms.fixed import Fixed
from glassformer.gam.terms.random import Random
from glassformer.gam.terms.smooth import Smooth
from glassformer.gam.terms.spatial import Coordinate, Surface
from glassformer.model.tables import Pair, Tables

ROUGHLY = Hyperprior(trust=0.0)
"""For a pilot: variances alone, and no forms."""
_GROUPS_FOR_A_CURVE, _GROUPS_FOR_A_JUMP = 20, 50  # by the rule of ten for each coefficient


def start_mains(rows: BinnedRows, objective: Objective, structure: Structure | None = None) -> Gam:
    """A main a feature and then any surfaces, all at zero."""
    structure = structure or Structure()
    # Many features start tight, or they would fit every row and leave no noise to judge by.
    variance = min(0.1, 20 / len(rows.axes) ** 2)

    def main(j: int) -> Term:
        if j in structure.fixed or j in structure.random:
            return (Fixed if j in structure.fixed else Random).of(rows, j, objective.weight)
        if j in structure.coordinates:
            return Coordinate.of(rows, j, objective.weight)
        if rows.axes[j].is_wide:
            return WideFactor.of(rows, j, objective.weight, variance)
        return _constrained(Smooth.of(rows, j, objective.weight, variance), structure)

    terms = list(map_chunks(main, range(len(rows.axes)), len(rows)))
    random = [term for term in terms if isinstance(term, Random)]
    terms = [_beside_groups(term, random) for term in terms]
    terms += [Surface.of(rows, pair, objective.weight) for pair in structure.spatial]
    return with_confounding(Gam.start(rows, objective, terms))


def _constrained(term: Term, structure: Structure) -> Term:
    if not isinstance(term, Smooth):
        return term
    [j] = term.features
    term = term.straightened() if j in structure.lines else term
    direction, seasons = structure.monotone.get(j, 0), structure.seasons.get(j, ())
    return replace(term, has_breaks=j not in structure.smooth, direction=direction, seasons=seasons)


def _beside_groups(term: Term, random: Sequence[Random]) -> Term:
    """A number that is measured on groups has no more form than they can tell from their own."""
    if not isinstance(term, Smooth):
        return term
    n_groups = min(
        (np.count_nonzero(x.mass) for x in random if x.settle(term.placing)), default=np.inf
    )
    [axis] = term.axes
    if n_groups < _GROUPS_FOR_A_CURVE and len(axis.knots) > 2 and axis.period is None:
        return term.straightened()
    return (
        replace(term, has_breaks=False)
        if n_groups < max(_GROUPS_FOR_A_JUMP, 3 * len(axis.knots))
        else term
    )


def rough_mains(rows: BinnedRows, objective: Objective, gamma: float = 1.0) -> Gam:
    return start_mains(rows, objective).solved().learnt(replace(ROUGHLY, gamma=gamma), sweeps=2)


def learn_mains(gam: Gam, gamma: float = 1.0) -> Gam:
    """From the start: variances first, since a form needs the other terms to be about right."""
    gam = gam.solved().learnt(replace(ROUGHLY, gamma=gamma))
    return gam.learnt(gam.for_tables(gamma))


def guided(term: Term, table: np.ndarray, information: float) -> Term:
    """With a method's table for its prior mean, and at first the room that the rows resolve."""
    if not isinstance(term, Smooth):
        return term
    return replace(term, guide=table).with_variances((term.variances > 0) / information)


def fit_tables(tables: Tables, sample: Sample, family: Family, structure: Structure) -> Gam:
    """A GAM with the same terms as these tables, fitted to the target by the evidence alone."""
    rows = bin_rows(sample.values, [main.axis for main in tables.mains])
    gam = start_mains(rows, EmpiricalObjective.of(family, sample), structure)
    gam = with_pairs_of(gam.solved().learnt(ROUGHLY), tables.pairs)
    return gam.learnt(gam.for_tables())


def with_pairs_of(gam: Gam, pairs: Sequence[Pair]) -> Gam:
    pairs = [pair for pair in pairs if all(pair.features != x.features for x in gam.terms)]
    axes = {pair.features: pair.axes for pair in pairs}
    return with_pairs(gam, tuple(axes), axes=axes)


def linear_prior(term: Smooth, variance: float) -> Smooth:
    """A ridge on a line and on levels, with next to no room for other atoms."""
    is_linear = np.isin(atom_kinds(term.axes[0]), [KINDS.index("line"), KINDS.index("level")])
    return term.with_variances(np.where(is_linear, variance, 1e-7 * variance))
