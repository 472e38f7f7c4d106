"""A main on knots, on levels, or on both. Its prior is a sum of components with a variance each."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from glassformer.data.grid.binning import BinnedRows
from glassformer.data.privacy.fewest_rows import SEVERAL_ROWS
from glassformer.gam.likelihood import Likelihood, Prior, solve_penalised
from glassformer.gam.rows import Placing
from glassformer.gam.terms import constraints, support
from glassformer.gam.terms.atoms import (
    KINDS,
    atom_kinds,
    build_atoms,
    knot_shares,
    straight_line,
)
from glassformer.gam.terms.base import WEAK, Hyperprior, Probes, Term
from glassformer.gam.terms.levels import level_floors, lone_levels, updated_levels
from glassformer.gam.terms.modes import find_modes
from glassformer.gam.terms.splines import Form, candidate_breaks, choose_form

_FEWEST_KNOTS = 5  # fewer make no curve, and count as levels
_LEVEL = KINDS.index("level")


class Evidence(NamedTuple):
    """By atom, the two terms of the marginal likelihood's derivative in its variance.

    If that variance is right, `signal` is about `noise`. If it is larger, the rows ask for more.
    """

    signal: np.ndarray
    noise: np.ndarray
    pull: np.ndarray
    """(atoms, scores): the loss's descent at the fit. `signal` is its square."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Smooth(Term):
    atoms: np.ndarray
    variances: np.ndarray
    """Each atom's, as the marginal likelihood has them so far."""
    is_piled: np.ndarray
    """Which knots are values that several rows share, and so may have a spike."""
    is_lone: np.ndarray
    written: np.ndarray | None = None
    """The variances that a method wrote, in standard units."""
    guide: np.ndarray | None = None
    """The table that a method wrote."""
    has_breaks: bool = True
    direction: int = 0
    """+1 if it may never fall, and -1 if it may never rise."""
    seasons: tuple[float, ...] = ()
    """The periods of cycles that other terms hold, and this one must leave to them."""

    @classmethod
    def of(cls, rows: BinnedRows, feature: int, weight: np.ndarray, variance: float) -> Self:
        axis, placing = rows.axes[feature], Placing.of(rows, [feature])
        on_entry = weight * (placing.arrays[1] == 0)
        mass, pile, n_rows = placing.totals(np.column_stack([weight, on_entry, on_entry > 0])).T
        atoms, n_rows = build_atoms(axis, mass, pile), np.maximum(n_rows, pile)
        is_knot = np.arange(axis.size) < len(axis.places)
        is_piled = is_knot & (atoms[:, -axis.size :].diagonal() > 0) & (n_rows >= SEVERAL_ROWS)
        variances = np.full(atoms.shape[1], variance)
        variances[-axis.size :] *= is_piled | ~is_knot
        return cls(
            features=(feature,),
            axes=(axis,),
            placing=placing,
            mass=mass,
            prior=Prior(_root((atoms * variances) @ atoms.T)),
            atoms=atoms,
            variances=variances,
            is_piled=is_piled[is_knot],
            is_lone=lone_levels(n_rows[~is_knot], len(weight)),
        )

    def straightened(self) -> Self:
        """With a line as its knots' only atom."""
        knots, atoms = self.axes[0].knots, self.atoms * (atom_kinds(self.axes[0]) == _LEVEL)
        line = np.pad(straight_line(knots), (0, len(atoms) - len(knots)))
        on_knots = (np.arange(len(line)) < len(knots)) * 1.0
        line -= on_knots * (knot_shares(self.axes[0], self.mass) @ line[: len(knots)])
        spread = np.mean(self.placing.look_up(line[:, None]) ** 2) ** 0.5
        atoms[:, 0] = line / (spread or 1.0)
        return replace(self, atoms=atoms, is_straight=True).with_variances(self.variances)

    def with_variances(self, variances: np.ndarray) -> Self:
        prior = Prior(_root((self.atoms * variances) @ self.atoms.T), self.guide)
        return replace(self, variances=variances, prior=prior)

    def evidence(self, rows: Likelihood, variances: np.ndarray) -> Evidence:
        covariance = (self.atoms * variances) @ self.atoms.T
        shrinking = np.eye(len(covariance)) + rows.information @ covariance
        left = np.linalg.solve(shrinking, np.hstack([rows.information, rows.pull]))
        noise = np.einsum("ea,ea->a", self.atoms, left[:, : len(left)] @ self.atoms)
        pull = self.atoms.T @ left[:, len(left) :]
        return Evidence((pull**2).sum(axis=1) / rows.n_free_scores, noise.clip(min=0), pull)

    def learnt(self, rows: Likelihood, noise: float, hyperprior: Hyperprior) -> Self:
        """The atoms' variances by Fellner–Schall steps and, as far as the rows suffice, a form."""
        variances = self._updated(rows.less(self.guide).in_units(noise * self._gamma(hyperprior)))
        used = self._in_use(variances, noise, hyperprior.trust)
        used = used + self._floors(rows, noise, hyperprior)
        covariance, mean = (self.atoms * used) @ self.atoms.T, self.guide
        trust = hyperprior.trust if self.has_breaks else 1.0
        if trust and (form := self._form(rows.in_units(noise), hyperprior)):
            covariance, mean = self._with_form(covariance, form, trust, rows, noise, hyperprior)
        levels = np.flatnonzero(self.is_level)
        information = rows.information.diagonal()[levels].clip(min=0)
        floors = level_floors(information, len(levels), noise, hyperprior)
        if self.guide is not None:  # a network that stops early leaves a large effect short
            floors += (self.guide[levels] ** 2).mean(axis=1) / 16 / noise
        covariance[levels, levels] += (floors - used[-len(self.mass) :][levels]).clip(min=0)
        factor = _root(covariance)
        if self._has_tails and not hyperprior.is_freed:
            factor = support.steadied(
                factor, self._n_knots, self.mass, rows.less(mean).in_units(noise)
            )
        return replace(
            self, variances=variances, prior=Prior(self._constrained(factor, rows), mean)
        )

    def probes(self) -> Probes:
        """The smoothest modes count most. One that rests on few rows counts for little."""
        axis = self.axes[0]
        vectors = find_modes(axis, self.atoms, self.mass, 24 if axis.n_levels else 8).vectors
        n_rows = self.mass.sum() ** 2 / (self.mass @ vectors**4)  # by its kurtosis
        order = 1.0 if axis.n_levels else np.arange(1, vectors.shape[1] + 1)
        return Probes(vectors, n_rows / (n_rows + 20) / order)

    @property
    def is_level(self) -> np.ndarray:
        is_loose = np.arange(len(self.mass)) >= self._n_knots
        is_few = not (self._has_trend or self.axes[0].ends_meet)
        return (is_loose | is_few) & (self.mass > 0)

    @property
    def _n_knots(self) -> int:
        return len(self.axes[0].places)

    @property
    def _has_trend(self) -> bool:
        return self.is_straight or self._n_knots >= _FEWEST_KNOTS

    @property
    def _has_tails(self) -> bool:
        [axis] = self.axes
        return len(axis.knots) >= _FEWEST_KNOTS and axis.period is None and not self.is_straight

    @property
    def _lone(self) -> np.ndarray:
        return self._n_knots + np.flatnonzero(self.is_lone & (self.mass[self._n_knots :] > 0))

    def _gamma(self, hyperprior: Hyperprior) -> float:
        """To overrule a method's table takes more evidence: 1.4 is Kim and Gu's (2004) factor."""
        return max(hyperprior.gamma, 1.0 if self.guide is None else 1.4)

    def _updated(self, rows: Likelihood) -> np.ndarray:
        """Atoms of one kind rise or fall together. Levels have their own rule."""
        kinds, variances = atom_kinds(self.axes[0]), self.variances
        is_level = kinds == _LEVEL
        if len(self._lone):  # or they would pull on all the others, through the intercept
            rows = rows.beside(np.eye(len(self.mass))[:, self._lone])
        for _ in range(3):
            signal, noise, _ = self.evidence(rows, variances)
            asked, used = (
                np.bincount(kinds, variances * x)[kinds] + 1e-12 for x in (signal, noise)
            )
            levels = variances[is_level].clip(min=1e-12), signal[is_level], noise[is_level]
            variances = (variances * (asked / used).clip(0.02, 50)).clip(max=1e8)
            variances[is_level] = updated_levels(*levels, self.is_lone)
        return variances

    def _in_use(self, variances: np.ndarray, noise: float, trust: float) -> np.ndarray:
        """A method's variances give way as far as the rows suffice.

        Levels may always have more if their rows ask for it. A method is misled by a lone one.
        """
        if self.written is None:
            return variances
        used, levels = (self.written / noise) ** (1 - trust) * variances**trust, -len(self.is_lone)
        used[levels:] = np.maximum(used[levels:] * (not len(self._lone)), variances[levels:])
        return used

    def _floors(self, rows: Likelihood, noise: float, hyperprior: Hyperprior) -> np.ndarray:
        """Room for a line and, in a band, for as much of each curved atom as the rows resolve."""
        kinds, floors = atom_kinds(self.axes[0]), np.zeros(len(self.variances))
        if self._has_trend:
            floors[kinds < KINDS.index("knot")] = 1.5 * hyperprior.is_freed
            floors[0] = hyperprior.floor
            floors /= max(self.atoms[:, 0] @ rows.information @ self.atoms[:, 0], 1e-9)
        return floors.clip(max=WEAK**2 / noise)

    def _form(self, rows: Likelihood, hyperprior: Hyperprior) -> Form | None:
        axis, n_knots = self.axes[0], self._n_knots
        if n_knots < _FEWEST_KNOTS or axis.steps or self.is_straight:
            return None
        jumps, spikes = (
            x[:, : None if self.has_breaks else 0] for x in candidate_breaks(axis, self.is_piled)
        )
        breaks = np.hstack([jumps, spikes])
        scales, share = self.atoms[:n_knots, :3], knot_shares(axis, self.mass)
        return choose_form(axis, scales, share, self._on_knots(rows), breaks, spikes, hyperprior)

    def _on_knots(self, rows: Likelihood) -> Likelihood:
        if self.is_level.any():
            rows = rows.beside(np.eye(len(self.mass))[:, self.is_level])
        return rows.among(slice(self._n_knots))

    def _with_form(
        self,
        covariance: np.ndarray,
        form: Form,
        trust: float,
        rows: Likelihood,
        noise: float,
        hyperprior: Hyperprior,
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The form takes the knots over. It keeps the method's trend, or its room for one.

        How far to trust a trend among correlated features is what a method knows best.
        """
        knots, share, mean = slice(self._n_knots), knot_shares(self.axes[0], self.mass), self.guide
        slope = form.trend.T * share
        if mean is not None and self.has_breaks:
            on_knots = self._on_knots(rows.in_units(noise))
            trust *= self._beside_guide(form, on_knots, mean[knots] / np.sqrt(noise))
        if mean is not None:
            mean = mean.copy()
            trend = share @ mean[knots] + form.trend @ slope @ mean[knots]
            mean[knots] += trust * (trend - mean[knots])
        rows = self._on_knots(rows.less(mean).in_units(noise * self._gamma(hyperprior)))
        information = (form.trend * (rows.information @ form.trend)).sum(axis=0).clip(min=1e-9)
        surprise = ((form.trend.T @ rows.pull) ** 2).sum(axis=1) / rows.n_free_scores / information
        floor = np.minimum(hyperprior.floor / information, WEAK**2 / noise)
        size = np.maximum((surprise - 1) / information, floor)
        if self.written is not None:
            size = np.maximum(size, (slope @ covariance[knots, knots] * slope).sum(axis=1))
        factor = np.hstack([form.trend * np.sqrt(size), form.departure])
        covariance[knots, knots] += trust * (factor @ factor.T - covariance[knots, knots])
        return covariance, mean

    def _beside_guide(self, form: Form, rows: Likelihood, guide: np.ndarray) -> float:
        """How far the form may replace a method's curve: fully, unless that fits clearly better."""
        rows = rows.beside(np.column_stack([np.ones(len(guide)), form.trend]))
        factor = form.departure
        information = factor.T @ rows.information @ factor
        fitted = factor @ solve_penalised(information, factor.T @ rows.pull)
        own, other = (np.vdot(x, rows.pull - rows.information @ x / 2) for x in (guide, fitted))
        # A curve that was fitted to these rows gains a few nats from their noise alone.
        return float(np.interp((own - other) / rows.n_free_scores, [4, 10], [1, 0]))

    def _constrained(self, factor: np.ndarray, rows: Likelihood) -> np.ndarray:
        axis, n_knots = self.axes[0], self._n_knots
        if self.seasons and n_knots >= _FEWEST_KNOTS:
            share, padding = knot_shares(axis, self.mass), ((0, 0), (0, axis.size - n_knots))
            waves = constraints.seasonal_parts(axis.knots, share, self.seasons)
            factor = constraints.conditioned(factor, np.pad(waves, padding))
        if self.direction:
            factor = constraints.monotone(factor, rows, axis.n_ordinary, self.direction)
        return factor


def _root(covariance: np.ndarray) -> np.ndarray:
    """A factor with no needless column, by Cholesky's method with pivoting."""
    least = 1e-13 * covariance.diagonal().max(initial=0)
    lower, order, rank, _ = lapack.dpstrf(covariance, tol=least, lower=1)
    return np.tril(lower)[order.argsort(), :rank]
