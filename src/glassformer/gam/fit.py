"""A penalised GAM at its posterior mode, with variances by marginal likelihood (REML).

Newton's method finds the tables. The likelihood's quadratic approximation there gives each term's
marginal likelihood, with the other mains integrated out, as in performance iteration (Gu 1992).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import mul
from typing import Self

import numpy as np

from glassformer.data.grid.binning import BinnedRows
from glassformer.data.grid.sample import AMPLE_ROWS
from glassformer.families.objective import Objective
from glassformer.gam.likelihood import Likelihood, Prior, edf_of, sweep
from glassformer.gam.mixed import STRATA, Intercepts, Mixed, has_strata, is_absorbed
from glassformer.gam.newton import Hessian, System, minimise
from glassformer.gam.rows import MOST_JOINT_ENTRIES, Design, Point
from glassformer.gam.surfaces import sweep_with_surfaces
from glassformer.gam.terms.base import FREE, Hyperprior, Term
from glassformer.gam.terms.fixed import Fixed
from glassformer.gam.terms.random import Random
from glassformer.gam.terms.spatial import Surface
from glassformer.model.tables import centre
from glassformer.partitions.arrays import kept

# In nats for every ten degrees of freedom: each is then within 2% of a standard error.
_TOLERANCE = 0.002
_PAIR_SLACK = 10  # a pair's are many and weak, and within 6% is near enough
_EXACT = 1e-7  # in nats, for fixed effects: their digits are those of any other program
_MOST_ROUNDS = 40  # for random terms' variances, which settle slowly with few events a level
# Rows' worth of information for each table. With few, no feature's own rows can tell its form, and
# a method that weighs all the features together does better.
_CROWDED, _AMPLE = 15, 60
_ROWS_AN_EDF = 500


@dataclass(frozen=True, eq=False)
class Gam:
    """Everything is in the objective's standard units."""

    rows: BinnedRows
    """On the mains' axes."""
    objective: Objective
    terms: tuple[Term, ...]
    point: Point
    hessian: Hessian
    design_effects: np.ndarray
    """How many rows are worth one independent row, for each feature."""
    dispersion: float
    edf: float = 1.0
    """Summed over terms as if they were unrelated, which overstates it."""
    edf_elsewhere: float = 0.0
    """That of terms which are part of the offset."""

    @classmethod
    def start(cls, rows: BinnedRows, objective: Objective, terms: Sequence[Term]) -> Self:
        """With every table at zero."""
        design = Design([term.placing for term in terms], len(rows))
        point = design.point(objective, np.zeros((design.size, objective.base.shape[1])))
        noise = objective.design_effects(rows), objective.dispersion(0.0, 1)
        return cls(rows, objective, tuple(terms), point, Hessian(design, objective, point), *noise)

    @property
    def design(self) -> Design:
        return self.hessian.design

    @property
    def score(self) -> np.ndarray:
        return self.point.score

    @property
    def tables(self) -> list[np.ndarray]:
        """Each term's (entries, scores) table, neither centred nor purified."""
        return [self.point.coefficients[span] for span in self.design.spans]

    @property
    def is_mixed(self) -> bool:
        return any(isinstance(term, Random) for term in self.terms)

    @property
    def has_fixed(self) -> bool:
        return any(term.is_fixed for term in self.terms)

    @property
    def priors_owe_little_to_any_fifth(self) -> bool:
        """Even tables fitted to held-out rows would flatter their deviance by only 2 edf / rows."""
        n_rows = self.objective.weight.sum() / self.design_effects.max()
        return bool(n_rows > max(AMPLE_ROWS, _ROWS_AN_EDF * self.edf))

    def noise(self, term: Term) -> float:
        """The dispersion as a term feels it, which clusters can make larger."""
        effects = self.design_effects[list(term.features)]
        return self.dispersion * float(effects.prod() ** (1 / len(effects)))

    def at(
        self,
        terms: Sequence[Term],
        tables: Sequence[np.ndarray],
        objective: Objective | None = None,
        intercept: np.ndarray | None = None,
    ) -> Self:
        """Other terms at these tables, not yet solved for."""
        design = Design([t.placing for t in terms], len(self.rows))
        objective = objective or self.objective
        last = self.point.coefficients[-1] if intercept is None else intercept
        point = design.point(objective, np.vstack([*tables, last]))
        hessian = Hessian(design, objective, point)
        return replace(self, objective=objective, terms=tuple(terms), point=point, hessian=hessian)

    def among(self, kept: Sequence[int]) -> Self:
        """Some of the terms, with the others as an offset."""
        if len(kept) == len(self.terms):
            return self
        rest = self.point.coefficients.copy()
        for span in (*(self.design.spans[k] for k in kept), slice(-1, None)):
            rest[span] = 0
        objective, tables = self.objective.shifted(self.design.score(rest)).kept(), self.tables
        part = self.at([self.terms[k] for k in kept], [tables[k] for k in kept], objective)
        earlier = self.hessian.for_later
        earlier = earlier and earlier.among([self.design.spans[k] for k in kept])
        return replace(part, hessian=replace(part.hessian, earlier=earlier))

    def on_some(self, rows: np.ndarray | slice) -> "Gam":
        """The start of a fit to fewer rows, with the same priors."""
        objective = self.objective.take(rows)
        share = objective.weight.sum() / self.objective.weight.sum()
        both = zip(self.terms, self.design.take(rows).placings, strict=True)
        terms = [replace(x, placing=placing, mass=share * x.mass) for x, placing in both]
        return Gam.start(self.rows.take(rows), objective, terms)

    def like(self, some: "Gam") -> Self:
        """Solved for, from the priors and the tables of a fit `on_some` of its rows."""
        both = zip(some.terms, self.terms, strict=True)
        terms = [replace(x, placing=own.placing, mass=own.mass) for x, own in both]
        return self.at(terms, some.tables, intercept=some.point.coefficients[-1]).solved()

    def updated(self, kept: Sequence[int], part: "Gam") -> "Gam":
        """With these terms as they are in a fit `among` them."""
        if len(kept) == len(self.terms):
            return part
        terms, tables = list(self.terms), self.tables
        for k, term, table in zip(kept, part.terms, part.tables, strict=True):
            terms[k], tables[k] = term, table
        moved = self.at(terms, tables, intercept=part.point.coefficients[-1])
        return replace(moved, dispersion=part.dispersion)

    def centred(self) -> Self:
        """With each main's mean moved into the intercept, and zero where no row reaches."""
        coefficients = self.point.coefficients.copy()
        for term, span in zip(self.terms, self.design.spans, strict=True):
            if len(term.axes) == 1 and not isinstance(term, Random):
                [axis], share = term.axes, term.mass / term.mass.sum()
                coefficients[-1] += share @ coefficients[span]
                coefficients[span] = centre(coefficients[span], axis, share)
                if axis.ends_meet:
                    coefficients[span][len(axis.knots) - 1] = coefficients[span][0]
        return replace(self, point=self.point._replace(coefficients=coefficients))

    def solved(self, terms: Sequence[Term] | None = None, tolerance: float = _TOLERANCE) -> Self:
        """The posterior mode under these terms' priors."""
        terms = self.terms if terms is None else tuple(terms)
        system = System(self.hessian, [term.prior for term in terms])
        slack = (1 if len(term.features) == 1 else _PAIR_SLACK for term in terms)
        tolerance *= 1 + sum(map(mul, slack, map(edf_of, system.information))) / 10
        tolerance = _EXACT if self.has_fixed or self.is_mixed else tolerance
        point = minimise(system, self.objective, self.point, tolerance * self.dispersion)
        edf = 1 + sum(map(edf_of, system.information_now())) - sum(x.shared_edf for x in terms)
        effects = self.objective.design_effects(self.rows, point.score)
        dispersion = self.objective.dispersion(point.score, edf + self.edf_elsewhere)
        return replace(
            self,
            terms=terms,
            point=point,
            hessian=system.hessian,
            dispersion=dispersion,
            edf=edf,
            design_effects=effects,
        )

    def if_fitted_to(self, rows: np.ndarray) -> Self:
        """With the coefficients that these rows give under the same priors, and their score on all
        rows. Nothing else is brought up to date."""
        design, objective = self.design.take(rows), self.objective.take(rows)
        start = design.point(objective, self.point.coefficients)
        hessian = Hessian(design, objective, start, self.hessian.for_later)
        system = System(hessian, [term.prior for term in self.terms])
        tolerance = _TOLERANCE * (1 + self.edf / 10) * self.dispersion
        found = minimise(system, objective, start, tolerance).coefficients
        score = kept(self.design.score(found))
        return replace(self, point=self.point._replace(coefficients=found, score=score))

    def learnt(self, hyperprior: Hyperprior, sweeps: int = 1) -> Self:
        """With each term's prior learnt in turn, and solved for.

        Where classes all but separate, the quadratic approximation holds only near the fit. So a
        few more sweeps follow, while each takes a tenth off the loss.
        """
        self = self._finite()
        if all(term.is_fixed or isinstance(term, Random) for term in self.terms):
            return self._mixed_in(hyperprior) if self.is_mixed else self.solved()
        self = self if any(x.shared_edf for x in self.terms) else self._mixed_in(hyperprior)
        for done in range(1, sweeps + 5):
            before, self = self.point.loss, self.solved(self._relearnt(hyperprior))
            self = self._mixed_in(hyperprior)
            is_settled = not 0 < self.point.loss < 0.9 * before
            if done >= sweeps and (is_settled or not self.objective.family.has_known_dispersion):
                break
        return self

    def for_tables(self, gamma: float = 1.0) -> Hyperprior:
        """The more rows there are for each main, the more they decide and the less is shrunk."""
        if self.objective.family.has_known_dispersion:  # in tosses of a fair coin
            n_rows = 4 * self.hessian.total
        else:
            n_rows = self.objective.weight.sum()
        n_tables = len(self.rows.axes) * max(self.score.shape[1] - 1, 1)
        each = n_rows / n_tables / self.design_effects.mean() + 1e-12
        trust = float(np.interp(np.log(each), np.log([_CROWDED, _AMPLE]), [0, 1]))
        # Beside a fixed effect the others are freed as for a band, if there are rows to spare.
        is_free = self.has_fixed and n_rows > 2 * n_tables
        floor = FREE if is_free else min(each / (4 * _AMPLE), FREE)
        return Hyperprior(trust, floor, gamma, is_freed=is_free and not self.is_mixed)

    def term_edfs(self) -> list[float]:
        """Each term's effective degrees of freedom for each score, beside the other mains."""
        found = [0.0] * len(self.terms)

        def count(term: int, rows: Likelihood) -> Prior:
            factor = self.terms[term].prior_as_learnt.factor
            information = factor.T @ (rows.information @ factor)
            is_diagonal = self.terms[term].placing.is_diagonal
            values = information.diagonal() if is_diagonal else np.linalg.eigvalsh(information)
            found[term] = edf_of(values.clip(min=0))
            return self.terms[term].prior_as_learnt

        self._visit(count)
        return found

    @cached_property
    def _noise(self) -> np.ndarray:
        """Each row's squared gradient, scaled to the total of the curvature."""
        squares = (self.objective.gradient(self.score) ** 2).sum(axis=1) + 1e-300
        return kept(squares * (self.point.curvature.sum() / squares.sum()))

    def _finite(self) -> Self:
        both = zip(self.terms, self.design.spans, strict=True)
        terms = [
            x.finite(self.point.information[span]) if isinstance(x, Fixed) else x
            for x, span in both
        ]
        return self if terms == list(self.terms) else self.solved(terms)

    def _mixed_in(self, hyperprior: Hyperprior) -> Self:
        """With the random terms' variances learnt, and solved for."""
        is_quadratic = self.objective.family.is_quadratic
        for _ in range(_MOST_ROUNDS * self.is_mixed):
            mixed, terms = Mixed(self.terms, self.hessian, self.point), list(self.terms)
            levels, before = mixed.intercepts, self.dispersion
            # A GLMM's table has the maximum likelihood's variances, as lme4's does.
            is_restricted = hyperprior.is_freed or self.objective.blur is None
            variances, _ = mixed.best_variances(before, is_restricted)
            shared = mixed.shared_edf(variances) / sum(k != STRATA for k in levels.positions)
            for k, term, variance in zip(levels.positions, levels.terms, variances, strict=True):
                if k != STRATA:
                    terms[k] = term.with_variance(variance, shared)
            self = self.at(terms, self.tables, levels.blurred(self.objective, variances, before))
            self = self.solved()
            if is_quadratic or mixed.is_near(variances * self.dispersion / before):
                break
        return self

    def _relearnt(self, hyperprior: Hyperprior) -> list[Term]:
        terms = list(self.terms)

        def learn(term: int, rows: Likelihood) -> Prior:
            new = terms[term].learnt(rows, self.noise(terms[term]), hyperprior)
            if new.confounding is not None:
                factor = np.hstack([new.prior.factor, new.confounding])
                new = replace(new, prior=new.prior._replace(factor=factor))
            if is_absorbed(new, self.objective):  # rounding errors would be all that moved it
                new = replace(new, prior=Prior(1e-6 * new.prior.factor))
            terms[term] = new
            return terms[term].prior_as_learnt

        self._visit(learn, is_joint=hyperprior.trust > 0)
        return terms

    def _visit(self, visit: Callable[[int, Likelihood], Prior], is_joint: bool = True) -> None:
        """Show each term its likelihood. Mains that fit in one matrix are integrated out for each
        other, the strongest first, so the order of the columns does not matter."""
        joint = [k for k, term in enumerate(self.terms) if term.placing.is_narrow and is_joint]
        if len(joint) < 2 or sum(len(self.terms[k].mass) for k in joint) >= MOST_JOINT_ENTRIES:
            joint = []
        levels = None
        if self.is_mixed or has_strata(self.objective):
            levels = Intercepts(self.terms, self.point.curvature, self.objective)

        def beside_levels(rows: Likelihood, terms: list[int]) -> Likelihood:
            if levels is None or self.terms[terms[0]].placing.is_diagonal:
                return rows
            tables = np.vstack([self.tables[k] for k in terms])
            return levels.beside(rows, [self.terms[k] for k in terms], tables)

        surfaces = [k for k, term in enumerate(self.terms) if isinstance(term, Surface)]
        for k in sorted(set(range(len(self.terms))).difference(joint, surfaces)):
            rows = beside_levels(self.hessian.likelihood(k, self.point), [k])
            is_pair = len(self.terms[k].features) == 2
            visit(
                k, replace(rows, meat=self.terms[k].placing.gram(self._noise)) if is_pair else rows
            )
        sizes = np.array([_variance(self.terms[k], self.tables[k]) for k in joint])
        order = np.argsort(-sizes, kind="stable")
        terms = [joint[k] for k in order]
        if surfaces:
            sweep_with_surfaces(self.terms, self.design, self.point, terms, levels, visit)
        elif joint:
            gam, places = (self, joint) if self.design.is_joint else (self.among(joint), None)
            whole = gam.hessian.joint_likelihood(gam.point, terms if places else order.tolist())
            whole = beside_levels(whole, terms)
            sweep(whole, [self.terms[k].prior for k in terms], lambda k, x: visit(terms[k], x))


def _variance(term: Term, table: np.ndarray) -> float:
    return float((term.mass @ (table - np.average(table, 0, term.mass)) ** 2).sum())
