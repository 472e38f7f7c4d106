"""The thresholds of ordered classes in the joint posterior. The engine holds them as they are."""

from typing import cast

import numpy as np
from scipy import linalg, special

from glassformer.families.ordinal import Ordinal
from glassformer.gam.fit import Gam
from glassformer.gam.likelihood import solve_penalised
from glassformer.gam.rows import Columns


def with_thresholds(
    gam: Gam, columns: Columns, information: np.ndarray, factor: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The factor of the covariance with rows for the thresholds, and one step of Newton's method
    in both: the step along the columns, and the thresholds that it reaches."""
    thresholds = np.array(cast(Ordinal, gam.objective.family).thresholds)
    gradient, hessian, with_score = _derivatives(gam, thresholds)
    gaps = linalg.helmert(len(thresholds)).T  # their mean is the intercept's part
    shared = gam.design.along(columns, gam.design.totals(with_score @ gaps))
    follow = -solve_penalised(information, shared)
    sizes, turn = np.linalg.eigh(gaps.T @ hessian @ gaps + shared.T @ follow)
    root = turn / np.sqrt(sizes.clip(min=1e-6))
    step = -root @ (root.T @ (gaps.T @ gradient))
    while (np.diff(thresholds + gaps @ step) <= 0).any():
        step /= 2
    errors = np.vstack([follow, gaps]) @ root * np.sqrt(gam.design_effects.mean())
    factor = np.hstack([np.pad(factor, ((0, len(thresholds)), (0, 0))), errors])
    return factor, follow @ step, thresholds + gaps @ step


def _derivatives(gam: Gam, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The loss's gradient and Hessian in them, and each row's second derivative with its score."""
    y, weight, cuts = gam.objective.y[:, None], gam.objective.weight, np.arange(len(thresholds))
    above = special.expit(gam.objective.base + gam.score - thresholds)
    is_floor, is_ceiling = y == cuts + 1, y == cuts
    curvature = weight[:, None] * above * (1 - above) * (is_floor | is_ceiling)
    # A class between two thresholds also has the loss -log(1 - exp(-their gap)).
    between, odds = weight @ is_ceiling[:, 1:], 1 / np.expm1(np.diff(thresholds))
    to_gaps = np.diff(np.eye(len(cuts)), axis=0)
    gradient = weight @ (is_floor * (1 - above) - is_ceiling * above) - between * odds @ to_gaps
    hessian = np.diag(curvature.sum(axis=0)) + to_gaps.T * (between * odds * (1 + odds)) @ to_gaps
    return gradient, hessian, -curvature
