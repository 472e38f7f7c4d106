"""Which columns a model writes, and their values for some rows."""

from collections.abc import Sequence

import numpy as np

from glassformer.families.outputs import Computed, Output
from glassformer.model.intervals import USUAL_LEVEL, require_intervals
from glassformer.model.model import AdditiveModel


def outputs_of(
    model: AdditiveModel, times: Sequence[float] | None = None, level: float | None = None
) -> tuple[Output, ...]:
    """The family's own columns, one for each of the `times`, and the ends of any interval."""
    outputs = model.family.outputs
    if times is not None:
        outputs += model.family.outputs_at(times)
    if level is not None or model.intervals is not None:
        level = USUAL_LEVEL if level is None else level
        outputs += require_intervals(model.intervals).outputs(level)
    return outputs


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
