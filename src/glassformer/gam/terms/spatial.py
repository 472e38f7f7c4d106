"""A surface that is smooth in true distance, as a table on a grid of latitudes and longitudes.

Its prior is a sum of scales with a variance each. The marginal likelihood chooses them, and so the
surface's size, range and roughness.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import lapack

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import BinnedRows
from glassformer.gam.likelihood import Likelihood, Prior, penalised_root
from glassformer.gam.rows import Placing
from glassformer.gam.terms.base import WEAK, Hyperprior, Probes, Term
from glassformer.gam.terms.lattice import build_lattice, on_sphere
from glassformer.model.tables import reached_entries

_FEWEST_BUMPS, _MOST_BUMPS = 200, 1000  # time grows as their cube
_BEND = 1.5  # how far a log variance strays from its neighbours' line: a Matérn's bends 1 to 3 once
_CLEAR = 2.0  # nats of evidence at which bumps are as likely as none, since they have two variances
_MOST_STEPS = 12
_PROBES, _SCALES_PROBED = 25, 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Coordinate(Term):
    """The main of a latitude or a longitude. It stays at zero, since a surface takes its place."""

    @classmethod
    def of(cls, rows: BinnedRows, feature: int, weight: np.ndarray) -> Self:
        placing = Placing.of(rows, [feature])
        return cls(
            features=(feature,),
            axes=(rows.axes[feature],),
            placing=placing,
            mass=placing.totals(weight[:, None])[:, 0],
            prior=Prior(np.zeros((placing.size, 1))),
        )

    def learnt(self, rows: Likelihood, noise: float, hyperprior: Hyperprior) -> Self:
        return self

    def probes(self) -> Probes:
        return Probes(np.empty((len(self.mass), 0)), np.empty(0))


@dataclass(frozen=True, eq=False, kw_only=True)
class Surface(Term):
    basis: np.ndarray
    """(cells, shapes), each with mean zero: bumps, a trend, and last the rows with no place."""
    levels: np.ndarray
    """The scale of all but the last: from zero for the widest bumps, and then one for the trend."""
    depths: np.ndarray
    """How often each scale halves the region that holds most rows. Wider ones serve far points."""
    left_out: np.ndarray
    """(cells, scales of bumps): the share of the variance that is in bumps which were not kept."""
    log_variances: np.ndarray
    """Each scale's."""
    unplaced: float = 0.1
    """The variance of the one effect of all rows that lack either coordinate."""

    @classmethod
    def of(cls, rows: BinnedRows, features: tuple[int, int], weight: np.ndarray) -> Self:
        placing, axes = Placing.of(rows, features), tuple(rows.axes[j] for j in features)
        mass = placing.totals(weight[:, None])[:, 0]
        is_placed, is_reached = _cells(axes, mass.reshape(placing.shape))
        held = mass[is_placed] if mass[is_placed].any() else np.ones(is_placed.sum())
        # A rough surface's best edf grows as the rows' two-thirds power.
        most = int(np.clip(2 * weight.sum() ** (2 / 3), _FEWEST_BUMPS, _MOST_BUMPS))
        points, gaps = _nodes(axes)
        lattice = build_lattice(points, held, gaps, most)
        shapes, n_scales = np.hstack([lattice.bumps, _trend(points, held)]), len(lattice.depths)
        basis, left_out = (
            np.zeros((len(mass), shapes.shape[1] + 1)),
            np.zeros((len(mass), n_scales)),
        )
        basis[is_placed, :-1] = shapes - np.average(shapes, 0, held)
        basis[:, -1] = (~is_placed - np.average(~is_placed, 0, mass)) * is_reached
        left_out[is_placed], depths = lattice.left_out, np.append(lattice.depths, 0)
        return cls(
            features=features,
            axes=axes,
            placing=placing,
            mass=mass,
            prior=Prior(basis),
            basis=basis,
            levels=np.append(lattice.levels, [n_scales] * points.shape[1]),
            depths=depths,
            left_out=left_out,
            # Variance in proportion to width is the exponential covariance's.
            log_variances=np.log(0.3 * 0.5 ** depths.clip(min=0)),
        )._with_prior()

    @property
    def deviations(self) -> np.ndarray:
        """The prior's, of each shape in the basis."""
        return np.sqrt(np.append(np.exp(self.log_variances)[self.levels], self.unplaced))

    @property
    def unresolved(self) -> np.ndarray:
        variances = np.exp(self.log_variances[:-1])
        fall = min(variances[-1] / variances[-2:][0], 0.5)  # finer scales go on in this ratio
        finer = variances[-1] * fall / (1 - fall)
        return self.left_out @ variances + finer * self.basis[:, :-1].any(axis=1)

    @property
    def prior_as_learnt(self) -> Prior:
        return Prior(np.diag(self.deviations))

    def learnt(self, rows: Likelihood, noise: float, hyperprior: Hyperprior) -> Self:
        """From what the rows say of the basis's coefficients.

        A table's bumps have their variance times the chance that there are any. A band's keep it.
        """
        rows = rows.in_units(noise * hyperprior.gamma)
        found, evidence = _scales(rows.among(slice(-1)), self.levels, self.log_variances)
        if not hyperprior.is_freed:
            trend = rows.among(np.flatnonzero(self.levels == len(found) - 1))
            evidence -= _scales(trend, np.zeros(len(trend.pull), int), found[-1:])[1]
            found[:-1] -= np.logaddexp(0, _CLEAR - max(evidence, 0.0))
        information = max(rows.information[-1, -1], 1e-300)
        asked = ((rows.pull[-1] ** 2).sum() / rows.n_free_scores / information - 1) / information
        unplaced = min(max(asked, (0.1 + hyperprior.floor) / information), WEAK**2 / noise)
        return replace(self, log_variances=found, unplaced=unplaced)._with_prior()

    def probes(self) -> Probes:
        """The leading modes of a prior that owes nothing to the target."""
        depth = np.append(self.depths[self.levels], 0)
        is_chosen = (depth >= 0) & (depth < _SCALES_PROBED)
        shapes = self.basis[:, is_chosen] * 0.5 ** (depth[is_chosen] / 2)
        values, vectors = np.linalg.eigh(shapes.T * (self.mass / self.mass.sum()) @ shapes)
        kept = np.flatnonzero(values > max(1e-7 * values[-1], 1e-14))[::-1][:_PROBES]
        modes = shapes @ (vectors[:, kept] / np.sqrt(values[kept]))
        return Probes(modes, np.sqrt(values[kept] / max(values[-1], 1e-14)))

    def _with_prior(self) -> Self:
        return replace(self, prior=Prior(self.basis * self.deviations))


def _cells(axes: tuple[Axis, ...], mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which cells are places, and which may score at all."""
    placed = (np.arange(axis.size) < len(axis.knots) for axis in axes)
    reached = (reached_entries(axis, mass.sum(axis=1 - k)) for k, axis in enumerate(axes))
    return np.outer(*placed).ravel(), np.outer(*reached).ravel()


def _nodes(axes: tuple[Axis, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The grid's points on the unit sphere, and about how far each is from its neighbours."""
    knots = [np.radians(axis.knots) for axis in axes]
    latitude, longitude = (x.ravel() for x in np.meshgrid(*knots, indexing="ij"))
    up, across = np.meshgrid(*map(_gaps, knots), indexing="ij")
    up, across = up.ravel(), across.ravel() * np.cos(latitude)
    return on_sphere(latitude, longitude), np.maximum((up + across) / 2, 1e-7)


def _gaps(knots: np.ndarray) -> np.ndarray:
    gaps = np.diff(knots) if len(knots) > 1 else np.zeros(1)
    return np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))[: len(knots)]


def _trend(points: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """(points, 3): a slope in each direction of space. On a small map the third is negligible."""
    centred = points - np.average(points, 0, mass)
    return centred / np.sqrt(np.average((centred**2).sum(axis=1), weights=mass) + 1e-18)


def _scales(rows: Likelihood, levels: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, float]:
    """Each scale's log variance by Fisher scoring, and the log marginal likelihood there.

    A Matérn covariance has the bumps' on a line, so the hyperprior is on their second differences.
    """
    identity = np.eye(len(start))
    members, bends = identity[levels], np.diff(identity[:-1], 2, axis=0) / _BEND
    penalty, n_free = bends.T @ bends, rows.n_free_scores
    best, best_evidence, step = start, -np.inf, np.zeros(len(start))
    for _ in range(_MOST_STEPS):
        trial = (best + step).clip(-25, 15)
        deviations = np.exp(trial / 2)[levels]
        covariance, log_determinant = _inverse(deviations[:, None] * rows.information * deviations)
        pull = deviations[:, None] * rows.pull
        mode = covariance @ pull
        evidence = (np.vdot(mode, pull) - n_free * log_determinant - trial @ penalty @ trial) / 2
        if not evidence > best_evidence:
            step /= 3
            continue
        best, best_evidence, hat = trial, evidence, np.eye(len(levels)) - covariance
        slope = ((mode**2).sum(axis=1) - n_free * hat.diagonal()) @ members / 2 - penalty @ best
        fisher = n_free * members.T @ hat**2 @ members / 2 + penalty + identity / 20
        step = np.linalg.solve(fisher, slope)
        if step @ slope < 0.1:  # twice the nats that it would gain
            break
        step *= min(1.0, 3 / np.abs(step).max())  # the quadratic holds no further
    return best.copy(), float(best_evidence)


def _inverse(information: np.ndarray) -> tuple[np.ndarray, float]:
    """Of information + I, and the logarithm of that sum's determinant."""
    root = penalised_root(information)
    upper = np.triu(lapack.dpotri(root)[0])
    return upper + np.triu(upper, 1).T, 2 * float(np.log(root.diagonal()).sum())
