"""Converting predictions that were made elsewhere to a family's scores."""

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, warn
from glassformer.families.base import Family
from glassformer.families.links import Exp, Logistic, Softmax, Spread, Step

_LEAST = float(np.finfo(float).eps)


def score_of(family: Family, prediction: np.ndarray, whose: str) -> np.ndarray:
    """Undo the steps of the link's inverse on (rows, columns) predictions."""
    for step in reversed(family.link.inverse):
        prediction = _undone(step, prediction, family, whose)
    return prediction


def _undone(step: Step, columns: np.ndarray, family: Family, whose: str) -> np.ndarray:
    if isinstance(step, Spread):
        slopes = np.array(step.slopes)
        return (columns - step.constants) @ slopes[:, None] / (slopes @ slopes)
    if isinstance(step, Logistic):
        if above := int((columns > 1 + 1e-9).any(axis=1).sum()):
            raise InputError(f"{whose} exceed the trials in {counted(above, 'row')}.")
        both = np.hstack([(1 - columns).clip(min=0), columns])
        return np.diff(_undone(Softmax(), both, family, whose))
    if not isinstance(step, Exp | Softmax):
        raise InputError(f"{whose} cannot be judged as a {family.name} model's.")
    if negative := int((columns < 0).any(axis=1).sum()):
        raise InputError(
            f"{whose} are negative in {counted(negative, 'row')}, and the {family.name} family, "
            "by which they are judged, has no deviance there."
        )
    if zero := int((columns == 0).any(axis=1).sum()):
        warn(
            f"{whose} rule an outcome out in {counted(zero, 'row')}. A zero is taken as "
            f"{_LEAST:.0e} of the largest, so one miss there can decide the deviance."
        )
    logs = np.log(np.where(columns > 0, columns, _LEAST * (columns.max() or 1.0)))
    return logs if isinstance(step, Exp) else logs - logs.mean(axis=1, keepdims=True)
