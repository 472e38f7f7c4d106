"""Surfaces beside the mains and the random terms, each with the others integrated out.

A distance to the coast or a postcode can stand in for part of a map. Held where they are, they
would keep whatever they took first; integrated out, they share it by the evidence.
"""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np

from glassformer.gam.likelihood import Likelihood, Prior, sweep
from glassformer.gam.mixed import Intercepts, Penalised
from glassformer.gam.rows import Design, Point
from glassformer.gam.terms.base import Term
from glassformer.gam.terms.spatial import Coordinate, Surface


def sweep_with_surfaces(
    terms: Sequence[Term],
    design: Design,
    point: Point,
    mains: Sequence[int],
    levels: Intercepts | None,
    visit: Callable[[int, Likelihood], Prior],
) -> None:
    """As `sweep`, over the surfaces and then these mains. A surface is seen on its basis."""
    surfaces = [k for k, term in enumerate(terms) if isinstance(term, Surface)]
    mains = [k for k in mains if not isinstance(terms[k], Coordinate)]
    whole = _likelihood(terms, design, point, surfaces, mains, levels)
    own, others = ([terms[k].prior_as_learnt for k in part] for part in (surfaces, mains))
    size = sum(len(prior.factor) for prior in own)
    left, right = slice(0, size), slice(size, len(whole.pull))
    rows = whole.integrated(left, right, others) if mains else whole
    own = sweep(rows, own, lambda k, x: visit(surfaces[k], x))
    if mains:
        sweep(whole.integrated(right, left, own), others, lambda k, x: visit(mains[k], x))


def _likelihood(
    terms: Sequence[Term],
    design: Design,
    point: Point,
    surfaces: Sequence[int],
    mains: Sequence[int],
    levels: Intercepts | None,
) -> Likelihood:
    """Of the surfaces' coefficients and the mains' entries, with the intercept free."""
    tables = [point.coefficients[span] for span in design.spans]
    columns = [(k, cast(Surface, terms[k]).basis) for k in surfaces]
    columns += [(k, np.eye(len(tables[k]))) for k in mains]
    size = sum(x.shape[1] for _, x in columns)
    # Further columns carry the surfaces as they stand, and last the intercept.
    columns += [
        *((k, tables[k]) for k in surfaces),
        (surfaces[0], 0 * tables[surfaces[0]][:, :1] + 1),
    ]
    information, descent = (
        design.gram(columns, point.curvature),
        design.along(columns, point.descent),
    )
    if levels is not None:
        shared = np.hstack([levels.crossed([terms[k]]) @ x for k, x in columns])
        information -= Penalised(levels, levels.variances).inner(shared)
    centres = information[:-1, -1] / (information[-1, -1] + 1e-300)
    information = information[:size, :-1] - np.outer(centres[:size], information[-1, :-1])
    fitted = np.vstack([*(tables[k] for k in mains), *[np.eye(descent.shape[1])] * len(surfaces)])
    pull = descent[:size] - np.outer(centres[:size], descent[-1])
    return Likelihood(information[:, :size], pull + information[:, -len(fitted) :] @ fitted)
