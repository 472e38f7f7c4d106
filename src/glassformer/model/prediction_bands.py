"""Each row's band: how well its own prediction is known."""

import numpy as np

from glassformer.common.arguments import check_number
from glassformer.common.errors import InputError
from glassformer.families.limits import as_predictions, on_a_normal_scale
from glassformer.model.model import AdditiveModel
from glassformer.model.posterior import JointPosterior

BAND_LEVEL = 0.95
_ROOM = 0.25  # of the band's reach, as a term's band leaves beside its table
_CELLS_AT_ONCE = 2_000_000

_NO_POSTERIOR = (
    "A file from an earlier release holds no posterior, and one does not hold after `edit`, "
    "`monotonize`, `to_additive`, `simplify`, `combine` or `rebalance`. Use the model as it was "
    "fitted, or fit it again: with `remainder=False` (--no-remainder) for tables alone."
)


def require_posterior(model: AdditiveModel) -> JointPosterior:
    if model.posterior is None:
        reason = model.why_no_posterior or _NO_POSTERIOR
        raise InputError(f"This model has no bands for its predictions. {reason}")
    return model.posterior


def band_limits(
    model: AdditiveModel,
    level: float,
    values: np.ndarray,
    offset: np.ndarray | None = None,
    exposure: np.ndarray | None = None,
) -> np.ndarray:
    """(rows, bands, 2): the lower and upper limits. See `banded_labels`."""
    check_number("level", level, zero=False, below=1)
    posterior, family = require_posterior(model), model.family
    base = 0.0 if offset is None else offset[:, None]
    score = model.tables.score(values) + base
    middle, slopes = on_a_normal_scale(
        family, score + posterior.shift(values), posterior.thresholds
    )
    reach = posterior.reach(level) * _standard_errors(posterior, values, slopes)
    if model.remainder is not None:
        score = score + model.remainder.score(values)
    own = on_a_normal_scale(family, score)[0]
    ends = (
        np.minimum(middle - reach, own - _ROOM * reach),
        np.maximum(middle + reach, own + _ROOM * reach),
    )
    limits = np.stack([as_predictions(family, end) for end in ends], axis=2)
    return limits if exposure is None else limits * exposure[:, None, None]


def _standard_errors(
    posterior: JointPosterior, values: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    """(rows, bands), by the delta method."""
    found = np.empty(slopes.shape[:2])
    size = max(_CELLS_AT_ONCE // (len(posterior.root) * slopes.shape[2]), 1)
    for start in range(0, len(values), size):
        rows = slice(start, start + size)
        found[rows] = np.linalg.norm(slopes[rows] @ posterior.errors(values[rows]), axis=2)
    return posterior.unit * found
