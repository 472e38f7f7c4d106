"""How sure each of a model's terms is, whichever method fitted them."""

from math import comb

from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.inference.mains import assess_mains, main_directions
from glassformer.inference.pairs import assess_pair
from glassformer.inference.proportional import check_proportionality
from glassformer.inference.refit import refit_terms
from glassformer.inference.stand_ins import name_stand_ins
from glassformer.inference.summed import allow_for_summing
from glassformer.inference.validity import Limits, NotValid, require_noise
from glassformer.model.tables import Tables
from glassformer.model.uncertainty import Uncertainty
from glassformer.smoothing.structure import Structure


def assess(
    tables: Tables, family: Family, sample: Sample, structure: Structure, *, insist: bool
) -> tuple[Uncertainty, ...]:
    """An uncertainty for each term. With `insist`, larger models are attempted."""
    try:
        found = _assess(tables, family, sample, structure, Limits.of(family, sample, insist))
    except NotValid as reason:
        return (Uncertainty(note=str(reason)),) * len(tables.by_term)
    return check_proportionality(name_stand_ins(found, sample), tables, family, sample)


def _assess(
    tables: Tables, family: Family, sample: Sample, structure: Structure, limits: Limits
) -> tuple[Uncertainty, ...]:
    objective = EmpiricalObjective.of(family, sample)
    require_noise(objective, None)
    refit = refit_terms(tables, sample, objective, structure.smooth)
    require_noise(objective, refit.residuals.score)
    refit, limits = allow_for_summing(refit, limits, family, sample)
    directions = main_directions(refit)
    mains, freedom = assess_mains(tables, refit, directions, sample, limits)
    n_free = len(tables.mains) - len(structure.monotone)
    n_candidates = 1 if structure.named_pairs else comb(n_free, 2)
    pairs = [
        assess_pair(refit, pair, directions, limits, freedom, n_candidates) for pair in tables.pairs
    ]
    return (*mains, *pairs)
