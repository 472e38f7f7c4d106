"""Capping large targets. Shapes are fitted to the capped ones, and the total to those given."""

from dataclasses import replace
from typing import Any

import numpy as np

from glassformer.common.arguments import check_number
from glassformer.common.errors import InputError
from glassformer.common.messages import counted
from glassformer.data.grid.sample import Sample, Target
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.families.base import Family
from glassformer.families.binomial import Binomial
from glassformer.families.robust import Robust


def check_cap(cap: Any, family: Family) -> None:
    if cap is None:
        return
    if isinstance(cap, bool):
        raise InputError(f"`cap` must be an amount, such as 100_000, not {cap!r}.")
    check_number("cap", cap, zero=False)
    if isinstance(family, Binomial):
        raise InputError(
            "`cap` is for amounts. Successes are bounded by their trials: leave it out."
        )
    if isinstance(family, Robust):
        raise InputError(
            f"`cap` keeps the total, and the {family.name} family predicts no mean that adds up to "
            'one. Large targets hardly move it: leave `cap` out, or use family="gaussian".'
        )


def capped(sample: Sample, cap: float | None) -> Sample:
    """The cap is on each row's target as it was given: its total, and not its rate."""
    if cap is None:
        return sample
    target = sample.target
    most = _most(target, cap)
    if (target.value >= most).all():
        raise InputError(
            f"No target is below the `cap` of {cap:,.12g}, so capped they would all be the same. "
            "Raise it, in the target's own unit."
        )
    return replace(sample, target=replace(target, value=np.minimum(target.value, most)))


def excess_note(target: Target, cap: float) -> str:
    excess = np.maximum(target.value - _most(target, cap), 0)
    if not (n_over := int(np.count_nonzero(excess))):
        return "No target was over the cap."
    said, total = (
        f"The target was over the cap in {counted(n_over, 'row')}.",
        target.value @ target.weight,
    )
    if n_over < ROWS_FOR_ACTUAL or target.value.min() < 0:
        return said
    return f"{said} The excess is {100 * (excess @ target.weight) / total:.3g}% of the total."


def _most(target: Target, cap: float) -> np.ndarray | float:
    return cap if target.exposure is None else cap / target.exposure
