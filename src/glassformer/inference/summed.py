"""A table summed into a few dozen cells has too few residuals for a sandwich, but much exposure.

Its noise is then taken to have the family's form, as in a quasi-likelihood GLM. Counts are at least
as noisy as Poisson's, so they have bands even where the terms fit every cell.
"""

from dataclasses import replace

import numpy as np

from glassformer.data.grid.sample import Sample, Target
from glassformer.families.base import Family
from glassformer.inference.refit import Refit
from glassformer.inference.validity import Limits, is_even, poisson_counts

_ENOUGH_FOR_A_SANDWICH, _FEWEST_SPARE_CELLS = 60, 3
_COUNT_OF_A_CELL = 5


def allow_for_summing(
    refit: Refit, limits: Limits, family: Family, sample: Sample
) -> tuple[Refit, Limits]:
    """The two as they are, unless the rows are few and look like sums."""
    used, counts = refit.system.freedom(), poisson_counts(family, sample.target)
    has_enough = refit.spare_rows - used >= max(_ENOUGH_FOR_A_SANDWICH, used)
    if has_enough or not _looks_summed(family, sample.target, counts):
        return refit, limits
    objective, score = refit.residuals.objective, refit.residuals.score
    curvature = objective.curvature(score)
    spare = len(sample) - used - sum(prior.freedom for prior in refit.pairs.priors.values())
    choices = [] if counts is None else [(curvature.sum() / counts.sum(), 1e9)]
    if spare >= _FEWEST_SPARE_CELLS:
        choices.append(((objective.gradient(score)[:, 0] ** 2 / curvature).sum() / spare, spare))
    if not choices:
        return refit, limits
    dispersion, freedom = max(choices)
    residuals = replace(refit.residuals, dispersion=dispersion, inflation=1.0, trusts_family=True)
    noise = np.full(len(refit.noise), dispersion)
    return replace(refit, residuals=residuals, noise=noise), replace(limits, freedom=freedom)


def _looks_summed(family: Family, target: Target, counts: np.ndarray | None) -> bool:
    if target.groups is not None or family.has_known_dispersion:
        return False
    if target.exposure is not None or (counts is not None and counts.mean() >= _COUNT_OF_A_CELL):
        return True
    is_amount = family.valid_range[0] == 0
    return is_amount and not (is_even(target.weight) and is_even(target.offset))
