"""A whole GAMformer fit: the network writes the mains' priors, and the engine does the rest."""

from dataclasses import dataclass

import torch

from glassformer.common.progress import Progress
from glassformer.data.grid.sample import AMPLE_ROWS, Sample, at_most
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.gam.fit import Gam
from glassformer.gam.mains import learn_mains
from glassformer.gam.pairs import with_pairs, without_idle_pairs
from glassformer.gam.structure import Structure
from glassformer.gam.tables import as_score, as_tables, variance_components
from glassformer.gam.terms.smooth import Smooth
from glassformer.methods.draft import Draft
from glassformer.methods.gamformer.backbones.base import Backbone
from glassformer.methods.gamformer.episode import lay_out, with_exact_knots
from glassformer.partitions.arrays import kept

# Past ample rows, the network is shown as many as it was pretrained on, if those are ample.
# The evidence of all rows then takes its priors over.
_ROWS_SHOWN = 30_000


@dataclass(frozen=True)
class GAMformer:
    backbone: Backbone

    enough_held_out = 5000

    def draft(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> Draft:
        progress(0.0, "writing the tables")
        objective = EmpiricalObjective.of(family, sample)
        gam = lay_out(self.backbone, sample, objective, structure)
        if objective.scale:
            gam = self._written(gam)
            if finer := with_exact_knots(self.backbone, gam, sample, structure):
                gam = self._written(lay_out(self.backbone, sample, objective, finer))
        progress(0.3, "choosing the pairs")
        gam = with_pairs(gam, structure.pairs)
        progress(0.5, "weighing the evidence")
        gam = _learnt(gam, structure) if objective.scale else gam
        is_plain = all(term.prior.mean is None for term in gam.terms)
        tables = as_tables(gam)
        has_moved = structure.monotone or structure.random
        score = kept(tables.score(sample.values)) if has_moved else as_score(gam, gam.score)
        variances = variance_components(gam)
        return Draft(tables, score, gam=gam if is_plain else None, variances=variances)

    def _written(self, gam: Gam) -> Gam:
        """The network works beside the fit of fixed and random terms, and of very wide ones."""
        own = [k for k, term in enumerate(gam.terms) if isinstance(term, Smooth)]
        if len(own) < len(gam.terms):
            gam = learn_mains(gam)
        if not own:
            return gam
        part = shown = gam.among(own)
        if len(gam.rows) > AMPLE_ROWS:
            some = part.on_some(at_most(_ROWS_SHOWN, len(gam.rows)))
            shown = some if some.for_tables().trust == 1 else part
        with torch.inference_mode():
            written = self.backbone(shown).gam
        return gam.updated(own, written if shown is part else part.like(written))


def _learnt(gam: Gam, structure: Structure) -> Gam:
    gam = gam.learnt(gam.for_tables())
    if len(gam.terms) == len(gam.rows.axes):
        return gam
    gam = without_idle_pairs(gam) if structure.pairs == "auto" else gam
    if len(gam.rows) > AMPLE_ROWS:
        return gam
    return gam.learnt(gam.for_tables())  # each prior has now seen the others'
