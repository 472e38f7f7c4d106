"""Giving fitted mains the forms that the rows choose."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective
from glassformer.model.tables import Tables
from glassformer.smoothing.atoms import build_scales, knot_shares, spike_sizes
from glassformer.smoothing.basis import Basis
from glassformer.smoothing.forms import (
    FOR_TABLES,
    Form,
    KnotEvidence,
    Leeway,
    candidate_breaks,
    choose_form,
)
from glassformer.smoothing.mains import MainsFit
from glassformer.smoothing.solver import Smoother

_FEWEST_KNOTS = 5
_ROWS_FOR_A_SPIKE = 2.5
# A trend's prior variance when it is fitted afresh, in units of what the rows can resolve.
_FREE_TREND = 1000.0
# Where classes are all but separate, the curvature says little about a large change.
_MOST_NATS_LOST = 6.0
# Rows' worth of information for each table. With few, no feature's own rows can tell its form, and
# a method that weighs all the features together does better.
_CROWDED, _AMPLE = 15, 60


def choose_forms(
    basis: Basis,
    objective: Objective,
    coefficients: np.ndarray,
    dispersion: float,
    smooth: Collection[int],
    leeway: Leeway = FOR_TABLES,
) -> dict[int, tuple[Form, KnotEvidence]]:
    """By feature, for those that have a form. The `smooth` ones may have no break."""
    score = basis.design @ coefficients
    descent = _descent(basis, objective, score)
    curvatures = basis.own_curvatures(objective.curvature(score) + 1e-12)[0]
    effects, found = objective.design_effects(basis.rows, score), {}
    for block, curvature in zip(basis.blocks, curvatures, strict=True):
        n_knots = block.is_knot.sum(axis=1)
        if block.is_wide or n_knots.max() < _FEWEST_KNOTS:
            continue
        pulls = block.view(descent) + curvature @ block.view(coefficients)
        shares = knot_shares(block.mass, n_knots)
        scales = build_scales(block.axes, shares)
        is_piled = spike_sizes(block.mass, block.pile) > 0
        is_piled &= block.pile >= _ROWS_FOR_A_SPIKE * effects[block.features, None]
        for k, (j, axis, n) in enumerate(zip(block.features, block.axes, n_knots, strict=True)):
            if n < _FEWEST_KNOTS or axis.steps:
                continue
            rows = KnotEvidence(
                curvature[k, :n, :n], pulls[k, :n] / np.sqrt(dispersion * effects[j])
            )
            breaks = np.empty((n, 0)) if j in smooth else candidate_breaks(axis, is_piled[k, :n])
            if form := choose_form(axis, scales[k, :n], shares[k, :n], rows, breaks, leeway):
                found[int(j)] = form, rows
    return found


def with_forms(
    fit: MainsFit, objective: Objective, smooth: Collection[int], leeway: Leeway = FOR_TABLES
) -> MainsFit:
    """The same fit with each form in place of its knots' learnt prior, and its trend free."""
    basis, forms = fit.smoother.basis, {}
    chosen = choose_forms(basis, objective, fit.coefficients, fit.dispersion, smooth, leeway)
    for j, (form, rows) in chosen.items():
        information = (form.trend * (rows.curvature @ form.trend)).sum(axis=0) + 1e-6
        size = _FREE_TREND + 10 * ((form.trend.T @ rows.pull) ** 2).mean(axis=1) / information
        forms[j] = np.hstack([form.trend * np.sqrt(size / information), form.departure])
    return fit.refit(objective, Smoother(basis, fit.smoother.variances, forms))


def polish(
    tables: Tables,
    score: np.ndarray,
    family: Family,
    sample: Sample,
    features: Sequence[int],
    smooth: Collection[int],
) -> Tables:
    """These features' mains fitted to the target again, beside the rest of a method's score.

    Each keeps the method's trend, unless the rows contradict it: how far to trust a trend among
    correlated features is what a method knows best. One with no form stays as it is.
    """
    objective: Objective = EmpiricalObjective.of(family, sample)
    if not objective.scale:
        return tables
    standard = (score - objective.intercept) / objective.scale
    trust = _trust(objective, standard, len(tables.mains))
    features = [j for j in features if len(tables.mains[j].axis.places) >= _FEWEST_KNOTS]
    if not (features := [j for j in features if trust or j in smooth]):
        return tables
    mains = [tables.mains[j] for j in features]
    basis = Basis(bin_rows(sample.values[:, features], [m.axis for m in mains]), objective.weight)
    start = basis.flat([main.values for main in mains]) / objective.scale
    objective = objective.shifted(standard - basis.design @ start)
    dispersion = objective.dispersion(basis.design @ start, 3 * len(tables.mains))
    forced = [k for k, j in enumerate(features) if j in smooth]
    chosen = choose_forms(basis, objective, start, dispersion, forced)
    found = _refitted(basis, objective, start, dispersion, chosen)
    lost = objective.loss(basis.design @ found) - objective.loss(basis.design @ start)
    if lost > _MOST_NATS_LOST * dispersion * len(chosen) * start.shape[1]:
        trust = 0.0
    if trust < 1:
        asked = {k: chosen[k] for k in forced if k in chosen}
        found = trust * found + (1 - trust) * _refitted(basis, objective, start, dispersion, asked)
    change = Tables.centred(
        objective.scale * found[-1],
        basis.tables(objective.scale * (found - start)),
        basis.rows,
        objective.weight,
    )
    for j, main, moved in zip(features, mains, change.mains, strict=True):
        tables = tables.with_values(j, main.values + moved.values)
    return tables.shifted(change.intercept)


def _trust(objective: Objective, score: np.ndarray, n_features: int) -> float:
    """How far to move from the method's tables towards the forms, from 0 to 1."""
    family, n_free = objective.family, max(score.shape[1] - 1, 1)
    if family.has_known_dispersion:  # in tosses of a fair coin
        n_rows = 4 * objective.curvature(score).sum()
    else:
        n_rows = objective.weight.sum()
    each = n_rows / (n_features * n_free) + 1e-12
    return float(np.interp(np.log(each), np.log([_CROWDED, _AMPLE]), [0, 1]))


def _descent(basis: Basis, objective: Objective, score: np.ndarray) -> np.ndarray:
    """With the intercept free to move, as it is in each feature's curvature."""
    descent = -(basis.transposed @ objective.gradient(score))
    totals = basis.transposed @ (objective.curvature(score) + 1e-12)
    return descent - np.outer(totals / totals[-1], descent[-1])


def _refitted(
    basis: Basis,
    objective: Objective,
    start: np.ndarray,
    dispersion: float,
    chosen: Mapping[int, tuple[Form, KnotEvidence]],
) -> np.ndarray:
    """The coefficients with all but each chosen feature's trend fitted afresh."""
    if not chosen:
        return start
    kept, forms = start.copy(), {j: np.empty((0, 0)) for j in range(len(basis.starts))}
    descent = _descent(basis, objective, basis.design @ start) / np.sqrt(dispersion)
    mass = basis.transposed @ objective.weight
    for j, (form, rows) in chosen.items():
        knots = slice(basis.starts[j], basis.starts[j] + len(form.trend))
        share = (mass[knots] + 1e-9) / (mass[knots] + 1e-9).sum()
        kept[knots] = share @ start[knots] + form.trend @ (form.trend.T * share @ start[knots])
        information = (form.trend * (rows.curvature @ form.trend)).sum(axis=0) + 1e-6
        surprise = (
            ((form.trend.T @ descent[knots]) ** 2).sum(axis=1) / rows.n_free_scores / information
        )
        doubt = np.sqrt((surprise - 1).clip(min=0) / information)
        forms[j] = np.hstack([form.trend * doubt, form.departure])
    smoother = Smoother(basis, [np.zeros(block.mass.shape) for block in basis.blocks], forms)
    fit = MainsFit(smoother, start - kept, dispersion)
    return kept + fit.refit(objective.shifted(basis.design @ kept)).coefficients
