"""Each term's posterior with the other terms integrated out, along the directions that matter.

With A the information on a term, M the variance of its pull and a prior of unit variances, the
error of its estimate has the covariance

    (A + I)⁻¹ (M + noise · I) (A + I)⁻¹

The second part is the smoothing bias, averaged over the prior (Nychka 1988). M is the model's own,
dispersion · A, or the sandwich's wherever that is larger: a sandwich alone is zero in a cell with
no events.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import cast

import numpy as np
from scipy import linalg

from glassformer.gam.fit import Gam
from glassformer.gam.inference.few_groups import UNCORRECTED, Correction, group_corrections
from glassformer.gam.inference.sandwich import sandwich, score_contrasts
from glassformer.gam.likelihood import Likelihood, Prior, sweep
from glassformer.gam.mixed import Intercepts, Penalised
from glassformer.gam.rows import Columns
from glassformer.gam.terms.base import Probes
from glassformer.gam.terms.random import Random
from glassformer.model.tables import centre
from glassformer.partitions.arrays import kept

# A direction whose information is under this is nine tenths prior, and errs independently.
_LEAST_INFORMATION = 0.1


@dataclass(frozen=True, eq=False)
class Posterior:
    """One term's. Its likelihood is on the directions and then the probes."""

    directions: np.ndarray
    """(entries, directions), each with a prior variance of one noise."""
    coordinates: np.ndarray
    """(directions, scores): the fitted table along them."""
    others: np.ndarray
    """(entries, directions): a factor of the error along those that were left out."""
    variance: np.ndarray
    """Each entry's error beyond both. Like them, it is relative to the noise."""
    probes: Probes
    rows: Likelihood = None  # type: ignore[assignment]
    joint: Likelihood = None  # type: ignore[assignment]
    """That of all terms together: on the free tables, and then on each one's columns."""
    correction: Correction = UNCORRECTED
    """For few groups. The meat of `rows` has had it, and that of `joint` has not."""

    @property
    def columns(self) -> np.ndarray:
        return np.hstack([self.directions, self.probes.tables])


def posteriors(
    gam: Gam, most_columns: int, nuisance: np.ndarray | None = None, by_groups: bool = False
) -> list[Posterior]:
    """`nuisance` is (entries, columns) tables on the first term, which may take any size."""
    found, leverage = _directions(gam, most_columns)
    ones = np.ones((len(gam.terms[0].mass), 1))
    free = ones if nuisance is None else np.hstack([ones, nuisance])
    columns = [(0, free), *((k, each.columns) for k, each in enumerate(found))]
    contrasts = score_contrasts(gam.score.shape[1])
    hessian, meat = sandwich(gam, columns, (1 - leverage) ** -0.5)
    pull = _pull(gam, columns, found, hessian, contrasts)
    priors = [Prior(1e4 * np.eye(free.shape[1] * contrasts.shape[1]), noise=0.0)]
    for term, each in zip(gam.terms, found, strict=True):
        shape = np.multiply(contrasts.shape[1], [each.columns.shape[1], each.directions.shape[1]])
        priors.append(Prior(np.eye(*shape), noise=gam.noise(term)))

    def keep(position: int, rows: Likelihood) -> Prior:
        found[position] = replace(found[position], rows=rows, joint=Likelihood(hessian, pull, meat))
        return priors[1 + position]

    start = len(priors[0].factor)
    whole = Likelihood(hessian, pull, meat).integrated(
        slice(start, None), slice(0, start), priors[:1]
    )
    sweep(whole, priors[1:], keep)
    if by_groups:
        shapes = [x.directions for x in found], [x.probes for x in found]
        for k, correction in enumerate(group_corrections(gam, free, *shapes, leverage)):
            meat = correction.factor * cast(np.ndarray, found[k].rows.meat)
            rows = replace(found[k].rows, meat=meat)
            found[k] = replace(found[k], rows=rows, correction=correction)
    return found


def at_least_the_models(rows: Likelihood, dispersion: float) -> np.ndarray:
    """The pull's variance: in each direction, the larger of the model's and the sandwich's."""
    model = dispersion * rows.information
    if rows.meat is None:
        return model
    unit = np.abs(model.diagonal()) ** 0.5 + 1e-150
    values, vectors = np.linalg.eigh(model / unit / unit[:, None])
    kept = values > 1e-9 * max(values[-1], 0)
    root, inverse = (vectors[:, kept] * values[kept] ** power for power in (0.5, -0.5))
    ratios, turn = np.linalg.eigh(inverse.T @ (rows.meat / unit / unit[:, None]) @ inverse)
    factor = unit[:, None] * root @ turn * np.sqrt(ratios.clip(min=1))
    return factor @ factor.T


def _directions(gam: Gam, most_columns: int) -> tuple[list[Posterior], np.ndarray]:
    """Each term's best informed directions, and about each row's leverage."""
    narrow = {k: term for k, term in enumerate(gam.terms) if not term.placing.is_diagonal}
    principal = {k: gam.hessian.directions(k, term.prior.factor) for k, term in narrow.items()}
    probes = {k: term.probes() for k, term in narrow.items()}
    sizes = [int(np.sum(x > _LEAST_INFORMATION)) or 1 for _, x in principal.values()]
    share = _most_each([*sizes, *(len(each.emphasis) for each in probes.values())], most_columns)
    found, variances = {}, np.zeros((gam.design.size, 1))
    for (k, term), size in zip(narrow.items(), sizes, strict=True):
        most = len(term.mass) if term.is_fixed else share
        (vectors, information), count = principal[k], min(size, most)
        if len(term.axes) == 1:
            vectors = centre(vectors, term.axes[0], term.mass / term.mass.sum())
        shown = _shown(gam, k, gam.tables[k])
        coordinates = vectors[:, :count].T @ shown / information[:count, None].clip(min=1e-12)
        errors = vectors / np.sqrt(1 + information)
        variances[gam.design.spans[k], 0] = (errors**2).sum(axis=1)
        own = Probes(probes[k].tables[:, :most], probes[k].emphasis[:most])
        found[k] = Posterior(
            vectors[:, :count], coordinates, errors[:, count:], term.unresolved, own
        )
    shapes = [(k, x.directions[:, : None if narrow[k].is_fixed else 12]) for k, x in found.items()]
    for k, mistaken in _mistaken_for(gam, shapes).items():
        found[k], variances[gam.design.spans[k], 0] = _of_many_levels(gam, k, mistaken)
    leverage = kept(gam.point.curvature * gam.design.score(variances)[:, 0])
    leverage += gam.edf_elsewhere / len(gam.rows)
    return [found[k] for k in sorted(found)], (leverage * gam.design_effects.mean()).clip(0, 0.7)


def _mistaken_for(gam: Gam, shapes: Columns) -> dict[int, np.ndarray]:
    """For each term of many levels, its fit to the intercept and to each of these shapes."""
    wide = {k: term for k, term in enumerate(gam.terms) if term.placing.is_diagonal}
    if not wide:
        return {}
    weight, shared = gam.point.curvature[:, None], {k: list[np.ndarray]() for k in wide}
    for at_rows in chain([weight**0], (gam.design.read([each]) for each in shapes)):
        amounts = weight * at_rows / np.sqrt(1 + (weight * at_rows**2).sum(axis=0))
        for k, term in wide.items():
            shared[k].append(term.placing.totals(amounts))
    precisions = {
        k: gam.hessian.own[k].diagonal() + x.prior.factor.diagonal() ** -2 for k, x in wide.items()
    }
    found = {k: np.hstack(shared[k]) / precisions[k][:, None] for k in wide}
    if gam.is_mixed:  # nested and crossed terms share the fit
        levels = Intercepts(gam.terms, gam.point.curvature)
        totals = np.vstack([np.hstack(shared[k]) for k in levels.positions])
        fitted = Penalised(levels, levels.variances).solve(totals)
        found |= zip(levels.positions, levels.split(fitted), strict=True)
    return found


def _of_many_levels(gam: Gam, position: int, mistaken: np.ndarray) -> tuple[Posterior, np.ndarray]:
    """Along the level effects that other terms could be mistaken for, and each level's variance.

    With these integrated out, the other terms' bands are as if every level were.
    """
    term, information = gam.terms[position], gam.hessian.own[position].diagonal()
    precision = term.prior.factor.diagonal() ** -2
    root, least = np.sqrt(information + precision), 1e-3 if isinstance(term, Random) else 0.1
    vectors, correlations, _ = linalg.svd(mistaken * root[:, None], full_matrices=False)
    vectors = vectors[:, : np.clip(np.count_nonzero(correlations > least), 1, 100)] / root[:, None]
    own, rotation = linalg.eigh(*(vectors.T * x @ vectors for x in (information, precision)))
    vectors = vectors @ rotation
    variance = (root**-2 - vectors**2 @ (1 / (1 + own))).clip(min=0) * (term.mass > 0)
    coordinates = vectors.T * precision @ gam.tables[position]
    return Posterior(vectors, coordinates, vectors[:, :0], variance, term.probes()), root**-2


def _pull(
    gam: Gam,
    columns: Columns,
    found: Sequence[Posterior],
    hessian: np.ndarray,
    contrasts: np.ndarray,
) -> np.ndarray:
    """The loss's descent along the columns, if every term were zero along its directions."""
    descent = gam.design.along(columns, gam.point.descent)
    fitted, start = np.zeros(descent.shape), columns[0][1].shape[1]
    for k, each in enumerate(found):
        middle, end = start + each.directions.shape[1], start + each.columns.shape[1]
        left_out = gam.tables[k] - each.directions @ each.coordinates
        fitted[start:middle] = each.coordinates
        descent[middle:end] += each.probes.tables.T @ _shown(gam, k, left_out)
        start = end
    return (descent @ contrasts).reshape(-1, 1) + hessian @ (fitted @ contrasts).reshape(-1, 1)


def _shown(gam: Gam, position: int, table: np.ndarray) -> np.ndarray:
    """The pull of rows that showed this table, with the intercept free."""
    mean = gam.hessian.centres[gam.design.spans[position]] @ table
    return gam.hessian.own[position] @ (table - mean)


def _most_each(sizes: Sequence[int], budget: int) -> int:
    """The most columns that any part may keep."""
    counts = range(1, max(sizes, default=1) + 1)
    return max((n for n in counts if np.minimum(sizes, n).sum() <= budget), default=1)
