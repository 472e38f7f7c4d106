"""Each term's band, p-value and edf, from the fit with its terms freed.

A prediction wants shrinkage, and a contrast does not. So trends and factors of few levels get weak
priors here, and curves more room. With ample rows that changes next to nothing.
"""

from collections.abc import Callable
from dataclasses import replace
from math import comb
from typing import cast

import numpy as np
from scipy import stats

from glassformer.common.parallel import map_chunks
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.gam.fit import Gam
from glassformer.gam.inference.bands import profile_stretch, skews, term_band
from glassformer.gam.inference.concurvity import name_concurvity
from glassformer.gam.inference.glm import as_in_a_glm
from glassformer.gam.inference.posterior import Posterior, posteriors
from glassformer.gam.inference.proportional import ABSORBED, check_proportionality
from glassformer.gam.inference.significance import p_value
from glassformer.gam.inference.validity import CONSTANT, UNTESTABLE, Limits, NotValid, require_noise
from glassformer.gam.likelihood import Prior
from glassformer.gam.mixed import Mixed, is_absorbed
from glassformer.gam.tables import purified
from glassformer.gam.terms.base import FREE, Hyperprior
from glassformer.gam.terms.random import Random
from glassformer.gam.terms.smooth import Smooth
from glassformer.gam.terms.spatial import Coordinate, Surface
from glassformer.gam.terms.tensor import Tensor
from glassformer.model.tables import Tables
from glassformer.model.uncertainty import NOT_ASKED_FOR, Z_95, Uncertainty

FREED = Hyperprior(floor=FREE, is_freed=True)

Keep = Callable[[Gam, list[Posterior], Limits, float], None]
"""It is shown the freed mains and then each pair, with the residual df, for the joint posterior."""


def assess(
    gam: Gam,
    shown: Tables,
    family: Family,
    sample: Sample,
    bands: bool | str,
    are_named: bool,
    keep: Keep | None = None,
) -> tuple[Uncertainty, ...]:
    """For the tables that are shown, whose terms are the GAM's. `are_named` is about its pairs."""
    found, edfs = [NOT_ASKED_FOR] * len(gam.terms), gam.term_edfs()
    try:
        if bands:
            limits = Limits.of(family, sample, insist=bands != "auto")
            found = _assess(gam, shown, limits, keep, are_named, edfs)
            found = [*check_proportionality(name_concurvity(found, sample), shown, family, sample)]
    except NotValid as reason:
        found = [Uncertainty(note=str(reason))] * len(gam.terms)
    n_free = max(family.n_scores - 1, 1) * bool(gam.objective.scale)
    return tuple(replace(x, edf=n_free * edf) for x, edf in zip(found, edfs, strict=True))


def assess_terms(
    gam: Gam,
    shown: list[np.ndarray],
    limits: Limits,
    nuisance: np.ndarray | None = None,
    reach: float = Z_95,
    keep: Keep | None = None,
) -> list[Uncertainty]:
    """For a GAM whose tables are centred or purified. Bands are `reach` standard errors wide.

    Only the first terms, those that are `shown`, get one.
    """
    gam, residual_df, trusts_family = limits.residuals(gam)
    found, skew = posteriors(gam, limits.columns, nuisance, limits.has_few_groups), skews(gam)
    between = Mixed(gam.terms, gam.hessian, gam.point).degrees_of_freedom() if gam.is_mixed else {}
    if trusts_family:
        found = [replace(each, rows=replace(each.rows, meat=None)) for each in found]
    if keep is not None:
        keep(gam, found, limits, residual_df)

    def one(k: int) -> Uncertainty:
        if note := limits.withheld(gam, k):
            return Uncertainty(note=note)
        own, posterior, df = gam, found[k], min(residual_df, found[k].correction.df)
        if gam.terms[k].is_fixed:
            own, posterior, df = as_in_a_glm(gam, k, posterior, limits, df)
        df = min(df, between.get(k, df))
        widening = reach / Z_95 * stats.t.isf(0.025, df) / Z_95
        return _assess_term(own, k, posterior, shown[k], widening, df, skew)

    return list(map_chunks(one, range(len(shown)), len(gam.rows)))


def _assess_term(
    gam: Gam,
    k: int,
    posterior: Posterior,
    shown: np.ndarray,
    widening: float,
    residual_df: float,
    skew: np.ndarray | None,
) -> Uncertainty:
    term, span = gam.terms[k], gam.design.spans[k]
    if is_absorbed(term, gam.objective):
        return Uncertainty(note=ABSORBED)
    band = replace(term_band(gam, k, posterior, shown, widening), df=residual_df)
    variance = (band.factor[0] ** 2).sum(axis=1) + band.variance[:, 0]
    if skew is not None and term.is_level.any():
        information = gam.point.information[span] / gam.dispersion
        stretch = profile_stretch(variance, information, skew[span])
        band = replace(band, stretch=np.where(term.is_level, stretch, 1.0))
    if not (len(posterior.probes.emphasis) or term.placing.is_diagonal):
        return Uncertainty(band, note=CONSTANT)
    chance = p_value(gam, k, posterior, residual_df)
    return Uncertainty(band, note=UNTESTABLE) if np.isnan(chance) else Uncertainty(band, chance)


def _assess(
    gam: Gam, shown: Tables, limits: Limits, keep: Keep | None, are_named: bool, edfs: list[float]
) -> list[Uncertainty]:
    """Purified pairs owe nothing to their mains, so the mains are freed beside them as they are.

    A surface is not purified, and counts as a main.
    """
    require_noise(gam.objective, None)
    n_mains = len(shown.mains) + sum(isinstance(term, Surface) for term in gam.terms)
    pairs = shown.by_term[n_mains:]
    if pairs:
        gam = purified(gam)
    mains = replace(gam.among(range(n_mains)), edf_elsewhere=sum(edfs[n_mains:]))
    unwritten = (
        replace(x, written=None, direction=0) if isinstance(x, Smooth) else x for x in mains.terms
    )
    mains = replace(mains, terms=tuple(unwritten)).learnt(FREED).centred()
    require_noise(mains.objective, mains.score, limits.has_fixed)
    found = assess_terms(mains, [x.flat for x in shown.by_term[:n_mains]], limits, keep=keep)
    others = [x for x in gam.terms[:n_mains] if not isinstance(x, Coordinate | Surface | Random)]
    n_free = sum(not (getattr(term, "direction", 0) or term.is_straight) for term in others)
    n_candidates = 1 if are_named else max(comb(n_free, 2), 1)
    for k, pair in enumerate(pairs, n_mains):
        share = min(len(pairs) / n_candidates, 1.0)
        term = cast(Tensor, gam.terms[k])
        one = _assess_pair(mains, term, gam.tables[k], pair.flat, limits, share, keep)
        found.append(replace(one, p_value=np.minimum(one.p_value * n_candidates, 1.0)))
    return found


def _assess_pair(
    mains: Gam,
    term: Tensor,
    table: np.ndarray,
    shown: np.ndarray,
    limits: Limits,
    share: float,
    keep: Keep | None,
) -> Uncertainty:
    """Beside its own two mains and any fixed or random ones, with the other terms held.

    A pair that the rows chose has its p-value multiplied by the number of candidates (Bonferroni).
    Its band is wider as a smaller `share` of them was chosen (Benjamini and Yekutieli 2005).
    """
    probes = term.probes()
    if not len(probes.emphasis):
        return Uncertainty(note=CONSTANT)
    floor = probes.tables * probes.emphasis * np.sqrt(3 / mains.hessian.total)
    term = replace(term, prior=Prior(np.hstack([term.purified(term.prior.factor), floor])))
    kept = [k for k, x in enumerate(mains.terms) if x.is_fixed or isinstance(x, Random)]
    kept = [k for k in kept if mains.terms[k].features[0] not in term.features]
    terms, tables = (
        [term, *(mains.terms[k] for k in kept)],
        [table, *(mains.tables[k] for k in kept)],
    )
    alone = mains.at(terms, tables, intercept=0 * table[0])
    alone = alone.at(terms, tables, mains.objective.shifted(mains.score - alone.score))
    alone = replace(alone, edf=0.0, edf_elsewhere=mains.edf + mains.edf_elsewhere)
    limits = replace(limits, columns=min(limits.columns, 90))
    reach = stats.norm.isf(0.025 * share)
    return assess_terms(alone, [shown], limits, term.main_modes()[0], reach, keep)[0]
