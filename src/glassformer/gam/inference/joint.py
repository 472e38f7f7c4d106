"""The joint posterior of the intercept and all terms, from the fit that gives the terms' bands.

It has the covariance that `posterior.py` gives one term, with A the information on all of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

import numpy as np
from scipy import linalg, special

from glassformer.families.ordinal import Ordinal
from glassformer.gam.fit import Gam
from glassformer.gam.inference.glm import as_in_a_glm
from glassformer.gam.inference.joint_terms import TermErrors, compacted, discreet, with_new_levels
from glassformer.gam.inference.joint_thresholds import with_thresholds
from glassformer.gam.inference.posterior import Posterior, at_least_the_models
from glassformer.gam.inference.sandwich import sandwich
from glassformer.gam.inference.validity import Limits, NotValid
from glassformer.gam.likelihood import Likelihood, solve_penalised
from glassformer.gam.rows import Columns
from glassformer.gam.tables import as_tables
from glassformer.gam.terms.base import Term
from glassformer.model.posterior import JointPosterior, posterior_on
from glassformer.model.tables import Tables

MOST_COLUMNS = 2000
"""Counted once for each free score. Their covariance then takes 8 MB."""
# Rows times pairs times blocks of the Hessian, past which another pass over the rows would be felt.
# Purified pairs then count as independent of other terms, which errs on the wide side.
_MOST_PAIRED_ROWS = 20_000
_FALSE_ALARMS = 0.01  # of the test that the noise is not what the family says


class _Pair(NamedTuple):
    term: Term
    table: np.ndarray
    posterior: Posterior


@dataclass(eq=False)
class Assessed:
    """What `assess` works out on its way: the freed mains first, and then each pair."""

    gam: Gam | None = None
    posteriors: list[Posterior] = field(default_factory=list)
    residual_df: float = np.inf
    pairs: list[_Pair] = field(default_factory=list)
    withheld: str = ""
    """Why some main has no band."""

    def keep(
        self, gam: Gam, found: Sequence[Posterior], limits: Limits, residual_df: float
    ) -> None:
        if self.gam is not None:  # a pair's fit is let go, since that holds several numbers a row
            self.pairs.append(_Pair(gam.terms[0], gam.tables[0], found[0]))
            return
        if all(term.is_fixed for term in gam.terms):
            each = [as_in_a_glm(gam, k, x, limits, residual_df) for k, x in enumerate(found)]
            fits, found, dfs = zip(*each, strict=True)
            gam, residual_df = fits[0], min(dfs)
        # A prediction's error has a part from each term, so few groups cost it their mean.
        self.residual_df = min(
            residual_df, 1 / np.mean([1 / x.correction.df + 1e-12 for x in found])
        )
        self.gam, self.posteriors = gam, list(found)
        self.withheld = max(limits.withheld(gam, k) for k in range(len(found)))


def joint_posterior(assessed: Assessed, shown: Tables) -> JointPosterior:
    """For the tables that are shown, or NotValid if they are too wide or one has no band."""
    assert assessed.gam is not None
    if assessed.withheld:
        raise NotValid(f"A term has none. {assessed.withheld}")
    found = [*assessed.posteriors, *(pair.posterior for pair in assessed.pairs)]
    n_free = max(len(shown.intercept) - 1, 1)
    if (size := n_free * (1 + sum(each.directions.shape[1] for each in found))) > MOST_COLUMNS:
        raise NotValid(
            f"It is too wide: its posterior needs {size:,} columns, over the limit of "
            f"{MOST_COLUMNS:,}. Fit fewer features, pairs or classes."
        )
    gam = _with_pairs(assessed.gam, assessed.pairs)
    columns = [(0, np.ones((len(gam.terms[0].mass), 1)))]
    columns += [(k, each.directions) for k, each in enumerate(found)]
    rows = _likelihood(assessed, gam, columns)
    factor = _error_factor(gam, columns, rows)
    step, thresholds = np.zeros(len(factor)), np.empty(0)
    if isinstance(gam.objective.family, Ordinal):
        factor, step, thresholds = with_thresholds(gam, columns, _penalised(rows, n_free), factor)
    by_column, of_thresholds = np.split(factor, [len(step)])
    intercept, terms = _by_term(gam, found, by_column.reshape(-1, n_free, factor.shape[1]))
    middle = _middle(assessed, shown, columns, step)
    known = {term.features: each for term, each in zip(gam.terms, terms, strict=True)}
    errors = [
        known.get(features) or TermErrors.none(len(table.flat), intercept)
        for features, table in zip(_features(shown), shown.by_term, strict=True)
    ]
    stacked = np.vstack([intercept[None], *(each.factor for each in errors)])
    both = zip(middle.by_term, shown.by_term, strict=True)
    return posterior_on(
        shown,
        [each.directions for each in errors],
        [np.sqrt(each.variance)[:, None] for each in errors],
        [freed.flat - table.flat for freed, table in both],
        intercept=middle.intercept - shown.intercept,
        root=_triangular(np.vstack([*stacked, of_thresholds])),
        thresholds=thresholds,
        unit=np.array(gam.objective.scale),
        residual_df=np.array(assessed.residual_df),
    )


def _with_pairs(mains: Gam, pairs: list[_Pair]) -> Gam:
    """The same fit, with the pairs as terms and no longer as its offset."""
    if not pairs:
        return mains
    offset = sum(pair.term.placing.look_up(pair.table) for pair in pairs)
    terms = [*mains.terms, *(pair.term for pair in pairs)]
    tables = [*mains.tables, *(pair.table for pair in pairs)]
    return mains.at(terms, tables, mains.objective.shifted(-offset))


def _likelihood(assessed: Assessed, gam: Gam, columns: Columns) -> Likelihood:
    """On the intercept and each term's directions."""
    n_free, mains, pairs = max(gam.score.shape[1] - 1, 1), assessed.posteriors, assessed.pairs
    is_affordable = len(pairs) * len(gam.rows) * n_free**2 <= _MOST_PAIRED_ROWS
    if pairs and (is_affordable or any(pair.term.is_fixed for pair in pairs)):
        inflation = np.full_like(gam.objective.weight, _share_left(gam) ** -0.5)
        information, meat = sandwich(gam, columns, inflation)
    else:
        is_direction = [np.arange(x.columns.shape[1]) < x.directions.shape[1] for x in mains]
        parts = [mains[0].joint.among(np.concatenate([[True], *is_direction]).repeat(n_free))]
        apart = (pair.posterior for pair in pairs)
        parts += [x.rows.among(slice(n_free * x.directions.shape[1])) for x in apart]
        information = linalg.block_diag(*(x.information for x in parts))
        meats = (gam.dispersion * x.information if x.meat is None else x.meat for x in parts)
        meat = linalg.block_diag(*meats)
    rows = Likelihood(information, np.zeros((len(information), 1)))
    if all(x.rows.meat is None for x in mains) or not _is_noise_uneven(gam, mains):
        return rows
    return replace(rows, meat=meat * np.mean([x.correction.factor for x in mains]))


def _share_left(gam: Gam) -> float:
    """Of the noise's variance, in the residuals."""
    return 1 - min((gam.edf + gam.edf_elsewhere) / len(gam.rows), 0.7)


def _is_noise_uneven(gam: Gam, found: list[Posterior]) -> bool:
    """Whether rows err together, or their noise is not the family's along some term's first shapes.

    Otherwise the larger of a sandwich and the model's, in each of so many directions, would only
    add the sandwich's own noise. This is Breusch and Pagan's test, shape by shape.
    """
    if gam.objective.clusters is not None:
        return True
    squares = (gam.objective.gradient(gam.score) ** 2).sum(axis=1)
    expected = max(gam.score.shape[1] - 1, 1) * gam.dispersion * gam.point.curvature
    excess = squares / _share_left(gam) - expected
    totals = gam.design.totals(np.column_stack([excess, excess**2]))
    surprises = [totals[-1, 0] ** 2 / (totals[-1, 1] + 1e-300)]
    for each, span in zip(found, gam.design.spans, strict=False):
        shapes = np.hstack([each.directions[:, :3], each.probes.tables[:, :2]]).T
        surprises += [*(shapes @ totals[span, 0]) ** 2 / (shapes**2 @ totals[span, 1] + 1e-300)]
    return bool(max(surprises) > special.chdtri(1, _FALSE_ALARMS / len(surprises)))


def _penalised(rows: Likelihood, n_free: int) -> np.ndarray:
    """The information that `solve_penalised` needs, which leaves the intercept free."""
    information = rows.information.copy()
    information[range(n_free), range(n_free)] -= 1 - 1e-8
    return information


def _error_factor(gam: Gam, columns: Columns, rows: Likelihood) -> np.ndarray:
    """Of the covariance (A + I)⁻¹ (M + noise · I) (A + I)⁻¹."""
    n_free = max(gam.score.shape[1] - 1, 1)
    noise = np.concatenate(
        [np.full(x.shape[1] * n_free, gam.noise(gam.terms[k])) for k, x in columns]
    )
    noise[:n_free] = 1e-8
    if rows.meat is None:
        variance = gam.dispersion * rows.information + np.diag(noise)
    else:
        variance = at_least_the_models(rows, gam.dispersion) + np.diag(noise)
    return solve_penalised(_penalised(rows, n_free), _square_root(variance))


def _square_root(covariance: np.ndarray) -> np.ndarray:
    """By Cholesky's method with pivoting, which rounding cannot stop."""
    unit = np.sqrt(covariance.diagonal().clip(min=1e-300))
    lower, order, rank, _ = linalg.lapack.dpstrf(covariance / unit / unit[:, None], lower=1)
    return unit[:, None] * np.tril(lower)[order.argsort(), :rank]


def _by_term(
    gam: Gam, found: list[Posterior], factor: np.ndarray
) -> tuple[np.ndarray, list[TermErrors]]:
    """The errors of the intercept and of each term, as a model may keep them."""
    intercept, *factors = np.split(factor, np.cumsum([1, *(x.directions.shape[1] for x in found)]))
    terms = []
    for term, table, each, own in zip(gam.terms, gam.tables, found, factors, strict=False):
        noise, left_out = gam.noise(term), each.variance + (each.others**2).sum(axis=1)
        errors = TermErrors(each.directions, own, noise * left_out)
        terms.append(with_new_levels(errors, term, table, noise))
    # A Cox model's score is relative to the average row's, which is therefore known exactly.
    mean = intercept[0] * (not gam.objective.family.ties_rows)
    mean, terms = discreet(gam, mean, terms)
    return mean, compacted(terms, [term.mass for term in gam.terms], mean)


def _middle(assessed: Assessed, shown: Tables, columns: Columns, step: np.ndarray) -> Tables:
    """The freed fit, moved by this step along the columns, as the terms that are shown."""
    gam = cast(Gam, assessed.gam)
    freed, scale = as_tables(gam), gam.objective.scale
    values = dict(zip(_features(freed), (table.flat for table in freed.by_term), strict=True))
    values |= {pair.term.features: scale * pair.table for pair in assessed.pairs}
    terms, intercept = [*gam.terms, *(pair.term for pair in assessed.pairs)], freed.intercept
    if step.any():
        first, *steps = np.split(step, np.cumsum([x.shape[1] for _, x in columns[:-1]]))
        for (k, directions), own in zip(columns[1:], steps, strict=True):
            values[terms[k].features] = (
                values[terms[k].features] + scale * directions @ own[:, None]
            )
        intercept = intercept + scale * first
    both = zip(_features(shown), shown.by_term, strict=True)
    return shown.like([values.get(features, x.flat) for features, x in both]).shifted(intercept)


def _features(tables: Tables) -> list[tuple[int, ...]]:
    return [*((j,) for j in range(len(tables.mains))), *(pair.features for pair in tables.pairs)]


def _triangular(factor: np.ndarray) -> np.ndarray:
    """The square lower triangular factor of the same covariance."""
    padding = max(len(factor) - factor.shape[1], 0)
    return np.transpose(np.linalg.qr(np.pad(factor, ((0, 0), (0, padding))).T, mode="r"))
