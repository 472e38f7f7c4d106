"""The mains answer to the target: the networks' tables are their prior means.

The rest of the networks' score is an offset. The marginal likelihood says how far each main moves,
so one that a network left short reaches what its rows show, and one that is right stays.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.gam.mains import ROUGHLY, guided, start_mains
from glassformer.gam.structure import Structure
from glassformer.gam.tables import as_tables
from glassformer.methods.namformer.bypass import Bypass
from glassformer.model.tables import Tables


def fit_mains(
    tables: Tables,
    score: np.ndarray,
    sample: Sample,
    family: Family,
    structure: Structure,
    bypass: Bypass,
    held: Collection[int] = (),
) -> Tables:
    """`score` is the whole model's on the sample, with these tables. The `held` mains stay.

    Surfaces are fitted with the mains. They follow them, in the tables as in the GAM.
    """
    objective = EmpiricalObjective.of(family, sample)
    n_surfaces = len(structure.spatial)
    free = [j for j in range(len(tables.mains) + n_surfaces) if j not in held]
    if not objective.scale or not free:
        return tables
    gam = start_mains(bin_rows(sample.values, [x.axis for x in tables.mains]), objective, structure)
    start, zero = (
        [tables.by_term[j].flat / objective.scale for j in free],
        np.zeros(family.n_scores),
    )
    terms = [
        gam.terms[j] if j in bypass.mains else guided(gam.terms[j], table, gam.hessian.total)
        for j, table in zip(free, start, strict=True)
    ]
    rest = (score - objective.intercept) / objective.scale - gam.at(
        terms, start, intercept=zero
    ).score
    gam = gam.at(terms, start, objective.shifted(rest), zero).solved()
    if bypass.mains:
        gam = gam.learnt(replace(ROUGHLY, gamma=bypass.gamma))
    found = as_tables(gam.learnt(gam.for_tables(bypass.gamma)))
    mains = tuple(x if j in held else found.mains[j] for j, x in enumerate(tables.mains))
    pairs = found.pairs + tables.pairs[n_surfaces:]
    return Tables(tables.intercept + found.intercept - objective.intercept, mains, pairs)
