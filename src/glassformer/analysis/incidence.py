"""Competing risks: each cause's cumulative incidence, from one cause-specific model a cause."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import isclose
from typing import Any, cast

import numpy as np

from glassformer.analysis.survival_curves import Curves
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, quote
from glassformer.families.links import Exp
from glassformer.families.survival.curves import Baseline
from glassformer.families.survival.family import Survival
from glassformer.families.survival.strata import rows_by_code
from glassformer.model.model import AdditiveModel

_CHUNK_CELLS = 1_000_000
_SLIGHT_OVERLAP = 0.002  # of risk, which is under the sampling error of 10,000 rows


def check_causes(models: Mapping[Any, AdditiveModel]) -> None:
    for cause, model in models.items():
        if not isinstance(model.family, Survival):
            raise InputError(
                f"The cause {quote(cause)} needs a survival model, not a {model.family.name} one."
            )
    for (first, one), (cause, other) in combinations(models.items(), 2):
        if difference := _difference(one, other):
            raise InputError(
                f"The causes {quote(cause)} and {quote(first)} were fitted to different rows: "
                f"{difference}. Fit each to the same rows, with the time of the first event of any "
                "cause, and with the other causes as censored."
            )
        checksums = [cast(Survival, each.family).checksums for each in (one, other)]
        if checksums[0] and checksums[0] == checksums[1]:
            raise InputError(
                f"The causes {quote(cause)} and {quote(first)} were fitted to the same events. A "
                "row can have only one cause."
            )


def incidence(causes: Sequence[Curves], times: np.ndarray) -> np.ndarray:
    """(rows, causes, times), and NaN past the follow-up of the row's stratum."""
    strata = [each.family.baselines for each in causes]
    ratios = Exp()(np.hstack([each.score for each in causes]))
    cells, cell = np.unique([each.codes for each in causes], axis=1, return_inverse=True)
    found = np.empty((*ratios.shape, len(times)))
    for code, rows in rows_by_code(cell.ravel()):
        own = list(zip(strata, cells[:, code], strict=True))
        is_followed = times <= min(each.ends[k] for each, k in own)
        chances = _in_stratum([each[k] for each, k in own], ratios[rows], times)
        found[rows] = np.where(is_followed, chances, np.nan)
    return found


def _in_stratum(baselines: list[Baseline], ratios: np.ndarray, times: np.ndarray) -> np.ndarray:
    """At each step a row leaves with some chance, which the causes share (Aalen and Johansen).

    Hazards that act together give the product of the causes' own curves. But where many events of
    different causes are tied, each model has already counted the others' as at risk throughout the
    step. The causes' chances then add up, as they do in a life table.
    """
    steps = np.unique(np.concatenate([[-1.0], *(each.times for each in baselines)]))
    jumps = np.diff([each.at(steps) for each in baselines], prepend=0.0)
    are_tied = _largest_overlap(jumps) > _SLIGHT_OVERLAP
    places, size = steps.searchsorted(times, side="right") - 1, _CHUNK_CELLS // jumps.size + 1
    jumps = jumps[:, : places.max() + 1]
    chunks = (ratios[start : start + size, :, None] for start in range(0, len(ratios), size))
    return np.vstack([_cumulative(each * jumps, are_tied)[:, :, places] for each in chunks])


def _largest_overlap(jumps: np.ndarray) -> float:
    """How far the two rules can differ, for a row of average risk."""
    together, added = (_cumulative(jumps[None], x).sum(axis=1) for x in (False, True))
    return float((added - together).max())


def _cumulative(hazards: np.ndarray, are_tied: bool) -> np.ndarray:
    """From (rows, causes, steps) of each step's hazard."""
    alone = -np.expm1(-hazards)
    total = alone.sum(axis=1, keepdims=True)
    leaving = total.clip(max=1) if are_tied else 1 - (1 - alone).prod(axis=1, keepdims=True)
    left = np.diff(1 - (1 - leaving).cumprod(axis=2), prepend=0.0)
    return (left * alone / total.clip(min=1e-300)).cumsum(axis=2)


def _difference(one: AdditiveModel, other: AdditiveModel) -> str | None:
    """A model of an earlier release has no checksum, but has its count and its longest time."""
    counts = [int(each.profiles[0].rows.sum()) for each in (one, other)]
    if counts[0] != counts[1]:
        return f"{counted(counts[1], 'row')} and {counts[0]:,}"
    first, second = (cast(Survival, each.family) for each in (one, other))
    if first.checksums and second.checksums:
        is_same = first.checksums[0] == second.checksums[0]
    else:
        is_same = isclose(first.baselines.end, second.baselines.end, rel_tol=0.01)  # by rounding
    return None if is_same else "their times, entries or weights differ"
