"""Which columns a model writes, and their values for some rows."""

from collections.abc import Sequence

import numpy as np

from glassformer.common.errors import InputError
from glassformer.families.outputs import Computed, Output
from glassformer.model.model import AdditiveModel


def outputs_of(model: AdditiveModel, times: Sequence[float] | None = None) -> tuple[Output, ...]:
    """The family's own columns, and then one for each of the `times`."""
    family = model.family
    if times is None:
        return family.outputs
    if not hasattr(family, "outputs_at"):
        raise InputError(
            f"`times` (--times) is for a survival model, and this one's family is {family.name}."
        )
    return (*family.outputs, *family.outputs_at(times))


def output_columns(
    model: AdditiveModel,
    outputs: Sequence[Output],
    values: np.ndarray,
    offset: np.ndarray | None = None,
    exposure: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    score = model.score(values, offset)
    prediction = model.family.predict(score)
    return {
        x.name: x.of(prediction, exposure, score, values)
        if isinstance(x, Computed)
        else x.of(prediction, exposure)
        for x in outputs
    }
