"""The constant that brings a model's mean prediction to the actual one, or to a given one."""

from numbers import Real

import numpy as np

from glassformer.common.errors import InputError
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.quantile import Pinball
from glassformer.model.model import AdditiveModel


def check_rebalancing(family: Family, has_y: bool, to: object) -> None:
    if family.has_own_baseline:
        raise InputError(
            f"This model is {family.name}, and has a whole baseline in place of one base, "
            "so it cannot be rebalanced. Fit it again on the new rows."
        )
    if isinstance(family, Pinball):
        raise InputError(
            "This model predicts a quantile, whose mean need not be the actual one, "
            "so it cannot be rebalanced. Fit it again on the new rows."
        )
    if has_y == (to is not None):
        raise InputError(
            "`rebalance` takes either the rows' target, y, or the mean to reach, `to`"
            + (", and not both." if has_y else ".")
        )
    if to is not None and family.n_scores > 1:
        raise InputError("With more than two classes one mean is not enough. Pass y, and not `to`.")


def check_mean(to: object, ends: tuple[float, float], what: str) -> None:
    low, high = ends
    if isinstance(to, bool) or not isinstance(to, Real) or not low < float(to) < high:
        span = "finite" if low == -np.inf else f"above {low:g}"
        span += f" and under {high:g}" * (high < np.inf)
        raise InputError(f"`to` is {what}, so it must be a number that is {span}, not {to!r}.")


def shift_to_balance(model: AdditiveModel, sample: Sample, rate: float | None) -> np.ndarray:
    """(scores,). `rate` is the mean to reach for a unit of exposure. None is the sample's own."""
    family, score, target = model.family, model.scored(sample).score, sample.target
    if rate is None:
        require_events(family, sample)
    if family.n_scores > 1:
        return family.balance(target.value, target.weight, score)
    # Huber's loss would balance its own residuals. Its imitator balances means, as the rest do.
    imitator, like = family.imitator(score)
    balancer = imitator if like.ndim == 1 else family
    value = target.value if rate is None else np.full(len(target), float(rate))
    return balancer.balance(value, target.weight, score)


def require_events(family: Family, sample: Sample) -> None:
    """Otherwise the base would have to be infinite."""
    value, weight = sample.target.value, sample.target.weight
    low, high = family.valid_range
    if family.n_scores > 1:
        if len(np.unique(value)) < family.n_scores:
            raise InputError("These rows lack a class, so no base can balance them. Pass more.")
    elif (mean := float(weight @ value / weight.sum())) <= low or value.min() >= high:
        cause = "all have one outcome" if high < np.inf else f"have a mean target of {mean:g}"
        raise InputError(f"These rows {cause}, so no base can balance them. Pass more rows.")
