"""95% bands for a card's terms, as a GLM on the same bins would give them."""

from dataclasses import replace

import numpy as np

from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.fitting.simplify.steps import Refit
from glassformer.gam.inference.assess import assess_terms
from glassformer.gam.inference.validity import CONSTANT, Limits, NotValid, require_noise
from glassformer.gam.terms.base import WEAK
from glassformer.model.uncertainty import FactoredBand, Uncertainty

OPTIMISTIC = (
    "Its steps were chosen on the rows that fitted them, so its 95% band is optimistic "
    "and it has no p-value."
)


def assess_steps(refit: Refit, family: Family, sample: Sample) -> list[Uncertainty]:
    layouts = refit.layouts()
    try:
        limits = Limits.of(family, sample, insist=False)
        require_noise(refit.gam.objective, refit.gam.score)
        freed = refit.solved(refit.gam, [WEAK] * len(refit.terms))
        assessed = assess_terms(
            freed, [freed.objective.scale * x for x in refit.gam.tables], limits
        )
    except NotValid as reason:
        return [Uncertainty(note=str(reason))] * len(layouts)
    found = [Uncertainty(note=CONSTANT)] * len(layouts)
    for k, each, edf in zip(refit.terms, assessed, freed.term_edfs(), strict=True):
        if edf and each.band is None:
            found[k] = each
        elif edf:
            band = _on_entries(each.band, layouts[k].cell.ravel(), refit.credibility(k))
            found[k] = Uncertainty(band, note=OPTIMISTIC, edf=edf * max(family.n_scores - 1, 1))
    return found


def _on_entries(band: object, cell: np.ndarray, credibility: np.ndarray) -> FactoredBand:
    """A group of many levels has its band around the card's figure, and not around its noise."""
    assert isinstance(band, FactoredBand)
    return replace(
        band,
        factor=band.factor[:, cell],
        variance=band.variance[cell],
        shift=(band.shift * credibility[:, None])[cell],
        stretch=None if band.stretch is None else band.stretch[:, cell],
    )
