"""Whole synthetic tasks: rows to learn from, and rows to be judged on."""

from dataclasses import dataclass

import numpy as np

from glassformer.data.grid.sample import Sample, Target
from glassformer.data.schema.feature import Feature
from glassformer.families.base import Family
from glassformer.families.objective import Objective
from glassformer.methods.gamformer.priors import mechanisms
from glassformer.methods.gamformer.priors.columns import record
from glassformer.methods.gamformer.priors.draws import Rng, chance, log_integer, share
from glassformer.methods.gamformer.priors.effects import additive_signal
from glassformer.methods.gamformer.priors.flaws import with_flaws
from glassformer.methods.gamformer.priors.targets import (
    TargetKind,
    draw_class_shares,
    draw_kind,
    draw_target,
    draw_weights,
)

_GAUSSIAN_PROCESS_SHARE = 0.04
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


@dataclass(frozen=True, eq=False)
class Task:
    family: Family
    train: Sample
    query: Sample


def draw_task(prior: Prior, *seed: int) -> Task:
    """The task that belongs to a seed. Its target is never constant on the training rows."""
    rng = np.random.default_rng(seed)
    while True:
        kind = draw_kind(rng, classes_only=prior.as_published)
        n_train, n_query, n_features = _draw_sizes(rng, prior, kind.family.n_scores)
        sample = _draw_sample(rng, prior, kind, n_train + n_query, n_features)
        if prior.has_flaws:
            sample = with_flaws(rng, sample, kind, prior.max_features)
        task = Task(kind.family, sample.take(slice(n_train)), sample.take(slice(n_train, None)))
        if _can_be_learnt(task, kind.n_classes):
            return task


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
        return _sum_of_effects(rng, kind, n_rows, n_features)
    return _as_sample(*record(rng, _add_irrelevant(rng, latent)), *draw_target(rng, kind, signal))


def _classes_as_cause(rng: Rng, n_classes: int, n_rows: int, n_features: int) -> Sample:
    classes = rng.choice(n_classes, n_rows, p=draw_class_shares(rng, n_classes))
    latent = _add_irrelevant(rng, mechanisms.caused_by_class(rng, classes, n_features))
    return _as_sample(*record(rng, latent), classes, draw_weights(rng, n_rows))


def _sum_of_effects(rng: Rng, kind: TargetKind, n_rows: int, n_features: int) -> Sample:
    latent = mechanisms.correlated_causes(rng, n_rows, n_features)
    values, n_levels = record(rng, latent)
    n_signals = kind.family.n_scores if chance(rng, 0.6) else 1
    signal = additive_signal(rng, latent, values, n_levels, n_signals)
    return _as_sample(values, n_levels, *draw_target(rng, kind, signal))


def _add_irrelevant(rng: Rng, latent: np.ndarray) -> np.ndarray:
    """Cut some columns loose from the target, keeping their ties to each other."""
    loose = rng.random(latent.shape[1:]) < 0.7 * share(rng, 0.6)
    loose[0] = False
    return np.where(loose, rng.permutation(latent), latent)


def _as_sample(
    values: np.ndarray, n_levels: np.ndarray, target: np.ndarray, weight: np.ndarray
) -> Sample:
    features = tuple(
        Feature(name=j, kind="levels" if n else "number", levels=tuple(range(n)))
        for j, n in enumerate(n_levels)
    )
    return Sample(features, values, Target(target, weight, np.zeros(len(target))))


def _can_be_learnt(task: Task, n_classes: int) -> bool:
    if n_classes:
        return len(np.unique(task.train.target.value)) == n_classes
    return Objective.of(task.family, task.train).scale > 0
