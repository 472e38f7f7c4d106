"""How sure each of a model's terms is, whichever method fitted them."""

from math import comb

from glassformer.additive.bands.mains import assess_mains, main_directions
from glassformer.additive.bands.pairs import assess_pair
from glassformer.additive.bands.reference import fit_reference
from glassformer.additive.bands.validity import Limits, NotValid, require_noise
from glassformer.additive.structure import Structure
from glassformer.additive.terms import Tables
from glassformer.additive.uncertainty import Uncertainty
from glassformer.data.sample import Sample
from glassformer.families.base import Family
from glassformer.families.objective import Objective
from glassformer.families.real_rows import RealObjective


def assess(
    tables: Tables, family: Family, sample: Sample, structure: Structure, *, insist: bool
) -> tuple[Uncertainty, ...]:
    """An uncertainty for each term. With `insist`, larger models are attempted."""
    try:
        return _assess(tables, family, sample, structure, Limits.of(family, sample, insist))
    except NotValid as reason:
        return (Uncertainty(note=str(reason)),) * len(tables.terms)


def _assess(
    tables: Tables, family: Family, sample: Sample, structure: Structure, limits: Limits
) -> tuple[Uncertainty, ...]:
    objective = RealObjective.around(Objective.of(family, sample), sample)
    require_noise(objective, None)
    reference = fit_reference(tables, sample, objective)
    require_noise(objective, reference.residuals.score)
    directions = main_directions(reference)
    mains, freedom = assess_mains(reference, directions, sample, limits)
    n_free = len(tables.mains) - len(structure.monotone)
    n_candidates = 1 if structure.named_pairs else comb(n_free, 2)
    pairs = [
        assess_pair(reference, pair, directions, limits, freedom, n_candidates)
        for pair in reference.tables.pairs
    ]
    return (*mains, *pairs)
