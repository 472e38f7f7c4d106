"""A fitted GAM as a model's tables: on the link scale, centred, and with its pairs purified."""

from dataclasses import replace
from typing import cast

import numpy as np

from glassformer.gam.fit import Gam
from glassformer.gam.terms.random import Random
from glassformer.gam.terms.smooth import Smooth
from glassformer.gam.terms.tensor import Tensor
from glassformer.model.edits import nearest_monotone
from glassformer.model.tables import Main, Pair, Tables, across_classes


def as_tables(gam: Gam) -> Tables:
    """A feature that has no main in the GAM gets one of zeros."""
    gam, scale = purified(_sharpened(gam)), gam.objective.scale
    mains = [Main(axis, np.zeros((axis.size, gam.score.shape[1]))) for axis in gam.rows.axes]
    pairs = []
    for term, table in zip(gam.terms, gam.tables, strict=True):
        values = scale * across_classes(table).reshape(*term.placing.shape, -1)
        if len(term.features) == 1:
            mains[term.features[0]] = _kept_monotone(term, Main(term.axes[0], values))
        else:
            pairs.append(Pair(cast(tuple, term.features), cast(tuple, term.axes), values))
    intercept = across_classes(gam.objective.intercept + scale * gam.point.coefficients[-1])
    return Tables(intercept, tuple(mains), tuple(pairs))


def as_score(gam: Gam, score: np.ndarray) -> np.ndarray:
    """From standard units to the link scale."""
    return across_classes(gam.objective.intercept + gam.objective.scale * score)


def purified(gam: Gam) -> Gam:
    """The same scores, from centred mains and from pairs that hold nothing that those could.

    This is the functional ANOVA decomposition over the training rows (Lengerich et al. 2020).
    """
    coefficients = gam.point.coefficients.copy()
    tables = [coefficients[span] for span in gam.design.spans]
    mains = {term.features[0]: k for k, term in enumerate(gam.terms) if len(term.features) == 1}
    for term, table in zip(gam.terms, tables, strict=True):
        if isinstance(term, Tensor):
            sides = tuple(side for side, j in enumerate(term.features) if j in mains)
            for side, part in zip(sides, term.purifier(sides).mains(table), strict=True):
                k = mains[term.features[side]]
                tables[k] += Main(term.axes[side], part).on(gam.terms[k].axes[0])
            table[:] = term.purified(table, sides)
    return replace(gam, point=gam.point._replace(coefficients=coefficients)).centred()


def variance_components(gam: Gam) -> dict[int, float]:
    """On the link scale: each random feature's by its position, and at -1 any residual's."""
    if not gam.is_mixed:
        return {}
    unit = gam.dispersion * gam.objective.scale * gam.objective.scale
    found = {x.features[0]: unit * x.variance for x in gam.terms if isinstance(x, Random)}
    return found | {-1: unit} if gam.objective.family.is_quadratic else found


def _sharpened(gam: Gam) -> Gam:
    """With levels at which the rows' plain predictions add up as their averaged ones do.

    The intercept stays that of a new level.
    """
    if gam.objective.blur is None or not gam.is_mixed:
        return gam
    plain, goal = replace(gam.objective, blur=None), gam.objective.gradient(gam.score)
    levels = (k for k, term in enumerate(gam.terms) if isinstance(term, Random))
    k, tables = max(levels, key=lambda k: gam.terms[k].placing.size), gam.tables
    placing, change = gam.terms[k].placing, np.zeros(tables[k].shape)
    for _ in range(4):
        score = gam.score + placing.look_up(change)
        # The secant, since a curvature may be only the second derivative's mean.
        here, above = (placing.totals(plain.gradient(score + step) - goal) for step in (0, 1e-4))
        change -= (1e-4 * here / (above - here + 1e-300)).clip(-1, 1)
    tables[k] = tables[k] + change
    return gam.at(gam.terms, tables, plain)


def _kept_monotone(term: object, main: Main) -> Main:
    """The constraint's active set is that of the last quadratic approximation, so rounding and
    the step after it can leave a little slack."""
    if isinstance(term, Smooth) and term.direction:
        return nearest_monotone(main, term.mass, term.direction)
    return main
