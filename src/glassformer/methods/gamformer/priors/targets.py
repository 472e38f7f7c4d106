"""Targets of every family, made from a signal."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from glassformer.data.grid.sample import Target
from glassformer.families.base import Family
from glassformer.families.classification import classification_family
from glassformer.families.regression import Gaussian, Tweedie
from glassformer.methods.gamformer.priors.draws import (
    Rng,
    chance,
    log_integer,
    log_uniform,
    standardise,
)


class TargetKind(NamedTuple):
    family: Family
    draw: Callable[[Rng, np.ndarray, np.ndarray], Target]
    """The target, from a standardised (rows, 1 or classes) signal and the weights."""
    n_classes: int = 0


def draw_kind(rng: Rng, *, classes_only: bool) -> TargetKind:
    if classes_only or chance(rng, 0.72):
        n_classes = 2 if chance(rng, 0.58) else log_integer(rng, 3, 10)
        family = classification_family(np.arange(n_classes))
        return TargetKind(family, partial(_classes, n_classes=n_classes), n_classes)
    if chance(rng, 0.6):
        return TargetKind(Gaussian(), _measurements)
    power = float(rng.choice([1, 1, 2, rng.uniform(1.2, 1.8)]))
    return TargetKind(Tweedie(power), partial(_amounts, power=power))


def draw_class_shares(rng: Rng, n_classes: int) -> np.ndarray:
    """From balanced to having a class as rare as 2%."""
    shares = rng.dirichlet(np.full(n_classes, log_uniform(rng, 0.8, 20))) + 0.02
    return shares / shares.sum()


def draw_target(rng: Rng, kind: TargetKind, signal: np.ndarray) -> Target:
    return kind.draw(rng, signal, draw_weights(rng, len(signal)))


def plain_target(value: np.ndarray, weight: np.ndarray) -> Target:
    return Target(value, weight, np.zeros(len(value)))


def _measurements(rng: Rng, signal: np.ndarray, weight: np.ndarray) -> Target:
    noise = rng.standard_t(log_uniform(rng, 4, 100), len(signal)) / np.sqrt(weight)
    target = signal[:, 0] + log_uniform(rng, 0.003 if chance(rng, 0.2) else 0.05, 2.5) * noise
    if chance(rng, 0.2):
        target = np.exp(standardise(target).clip(-5, 5) * rng.uniform(0.1, 0.7))
    return plain_target(target, weight)


def draw_weights(rng: Rng, n_rows: int) -> np.ndarray:
    return rng.lognormal(0, rng.uniform(0.2, 1), n_rows) if chance(rng, 0.15) else np.ones(n_rows)


def _classes(rng: Rng, signal: np.ndarray, weight: np.ndarray, n_classes: int) -> Target:
    noise = 0.0 if chance(rng, 0.15) else log_uniform(rng, 0.1, 1.6)
    shares = draw_class_shares(rng, n_classes)
    if signal.shape[1] > 1:
        urges = signal + noise * rng.gumbel(size=signal.shape) + np.log(shares) / 2
        return plain_target(urges.argmax(axis=1), weight)
    noisy = signal[:, 0] + (0.6 * noise + 1e-9) * rng.logistic(size=len(signal))
    classes = np.quantile(noisy, shares.cumsum()[:-1]).searchsorted(noisy)
    if chance(rng, 0.1):
        mislabelled = rng.random(len(classes)) < log_uniform(rng, 0.005, 0.1)
        classes = np.where(mislabelled, rng.permutation(classes), classes)
    return plain_target(rng.permutation(n_classes)[classes], weight)


def _amounts(rng: Rng, signal: np.ndarray, exposure: np.ndarray, power: float) -> Target:
    mean = np.exp(signal[:, 0].clip(-4, 4) * log_uniform(rng, 0.15, 1.2))
    if power == 2:
        shape = log_uniform(rng, 0.7, 30) * exposure
        return plain_target(mean * rng.gamma(shape) / shape + 1e-9, exposure)
    rate = log_uniform(rng, 0.05, 20) * mean ** (2 - power) * exposure
    if power == 1:
        frailty = log_uniform(rng, 1, 300)
        counts = rng.poisson(rate * rng.gamma(frailty, 1 / frailty, len(rate)))
        return plain_target(counts / exposure, exposure)
    claims = rng.gamma(rng.poisson(rate) * (2 - power) / (power - 1))
    return plain_target(claims * mean ** (power - 1) / exposure, exposure)
