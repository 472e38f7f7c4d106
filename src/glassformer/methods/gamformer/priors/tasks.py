"""Whole synthetic tasks: rows to learn from, and rows to be judged on."""

from dataclasses import dataclass, replace

import numpy as np

from glassformer.data.grid.sample import Sample, Target
from glassformer.data.schema.feature import Feature
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective
from glassformer.methods.gamformer.priors import mechanisms
from glassformer.methods.gamformer.priors.columns import record
from glassformer.methods.gamformer.priors.doses import with_doses, with_own_effects
from glassformer.methods.gamformer.priors.draws import Rng, chance, log_integer, share
from glassformer.methods.gamformer.priors.effects import additive_signal
from glassformer.methods.gamformer.priors.flaws import with_flaws
from glassformer.methods.gamformer.priors.further_targets import draw_further_kind, settled
from glassformer.methods.gamformer.priors.targets import (
    TargetKind,
    draw_class_shares,
    draw_kind,
    draw_target,
    draw_weights,
    plain_target,
)

_GAUSSIAN_PROCESS_SHARE = 0.04
_FURTHER_SHARE, _DOSED_SHARE = 0.3, 0.3  # of a varied prior's tasks, and of its sums of effects
_MIN_TRAIN_ROWS = 10


@dataclass(frozen=True)
class Prior:
    """The sizes and kinds of task to draw."""

    max_rows: int = 30_000
    max_features: int = 100
    max_cells: int = 250_000
    """Bounds what a task costs: rows times features times the root of the number of scores."""
    query_rows: int = 800
    as_published: bool = False
    """Appendix D alone: classes cut from an MLP or a Gaussian process, at appendix E's sizes."""
    has_flaws: bool = False
    is_varied: bool = False
    """With every family, and with repeated values that have effects of their own."""


@dataclass(frozen=True, eq=False)
class Task:
    family: Family
    train: Sample
    query: Sample
    objective: type[Objective] = Objective
    """How noise is judged. Trials and robust losses need the way that a real fit has."""


def draw_task(prior: Prior, *seed: int) -> Task:
    """The task that belongs to a seed. Its target is never constant on the training rows."""
    rng = np.random.default_rng(seed)
    while True:
        is_further = prior.is_varied and chance(rng, _FURTHER_SHARE)
        kind = (
            draw_further_kind(rng)
            if is_further
            else draw_kind(rng, classes_only=prior.as_published)
        )
        n_train, n_query, n_features = _draw_sizes(rng, prior, kind.family.n_scores)
        sample = _draw_sample(rng, prior, kind, n_train + n_query, n_features)
        if prior.has_flaws:
            sample = with_flaws(rng, sample, kind, prior.max_features)
        task = Task(kind.family, sample.take(slice(n_train)), sample.take(slice(n_train, None)))
        if not _can_be_learnt(task, kind.n_classes):
            continue
        if task.family.has_fitted_parameters:
            task = replace(task, family=settled(task.family, task.train))
        return replace(task, objective=EmpiricalObjective) if prior.is_varied else task


def _draw_sizes(rng: Rng, prior: Prior, n_scores: int) -> tuple[int, int, int]:
    if prior.as_published:
        n_train = int(rng.integers(_MIN_TRAIN_ROWS, prior.max_rows))
        return n_train, prior.max_rows - n_train, int(rng.integers(prior.max_features) + 1)
    while True:
        n_rows = int(rng.lognormal(np.log(600), 1.0))
        if chance(rng, 0.2):
            n_rows = log_integer(rng, _MIN_TRAIN_ROWS, prior.max_rows)
        n_features = int(rng.lognormal(np.log(12), 1.0)) + 1
        fits = n_features <= prior.max_features and _MIN_TRAIN_ROWS <= n_rows <= prior.max_rows
        if fits and n_rows * n_features * np.sqrt(n_scores) <= prior.max_cells:
            return n_rows, max(prior.query_rows, n_rows // 2), n_features


def _draw_sample(rng: Rng, prior: Prior, kind: TargetKind, n_rows: int, n_features: int) -> Sample:
    if chance(rng, _GAUSSIAN_PROCESS_SHARE):
        latent, signal = mechanisms.gaussian_process(rng, n_rows, n_features)
    elif prior.as_published or chance(rng, 0.3):
        latent, signal = mechanisms.random_network(rng, n_rows, n_features)
    elif kind.n_classes and chance(rng, 0.35):
        return _classes_as_cause(rng, kind.n_classes, n_rows, n_features)
    else:
        return _sum_of_effects(rng, prior, kind, n_rows, n_features)
    return _as_sample(*record(rng, _add_irrelevant(rng, latent)), draw_target(rng, kind, signal))


def _classes_as_cause(rng: Rng, n_classes: int, n_rows: int, n_features: int) -> Sample:
    classes = rng.choice(n_classes, n_rows, p=draw_class_shares(rng, n_classes))
    latent = _add_irrelevant(rng, mechanisms.caused_by_class(rng, classes, n_features))
    return _as_sample(*record(rng, latent), plain_target(classes, draw_weights(rng, n_rows)))


def _sum_of_effects(
    rng: Rng, prior: Prior, kind: TargetKind, n_rows: int, n_features: int
) -> Sample:
    latent = mechanisms.correlated_causes(rng, n_rows, n_features)
    values, n_levels = record(rng, latent)
    dosed = np.empty(0, int)
    if prior.is_varied and chance(rng, _DOSED_SHARE):
        values, dosed = with_doses(rng, values, n_levels)
    n_signals = kind.family.n_scores if chance(rng, 0.6) else 1
    signal = additive_signal(rng, latent, values, n_levels, n_signals)
    if len(dosed):
        signal = with_own_effects(rng, signal, values[:, dosed])
    return _as_sample(values, n_levels, draw_target(rng, kind, signal))


def _add_irrelevant(rng: Rng, latent: np.ndarray) -> np.ndarray:
    """Cut some columns loose from the target, keeping their ties to each other."""
    loose = rng.random(latent.shape[1:]) < 0.7 * share(rng, 0.6)
    loose[0] = False
    return np.where(loose, rng.permutation(latent), latent)


def _as_sample(values: np.ndarray, n_levels: np.ndarray, target: Target) -> Sample:
    features = tuple(
        Feature(name=j, kind="levels" if n else "number", levels=tuple(range(n)))
        for j, n in enumerate(n_levels)
    )
    return Sample(features, values, target)


def _can_be_learnt(task: Task, n_classes: int) -> bool:
    if n_classes:
        return len(np.unique(task.train.target.value)) == n_classes
    varies = np.ptp(task.train.target.value, axis=0).any()
    return bool(varies and Objective.of(task.family, task.train).scale > 0)
