"""Insisting on weights for rows that change a model or a card whose fit had them."""

from typing import Any

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.model.model import AdditiveModel


def require_weights(model: AdditiveModel, sample_weight: Any) -> None:
    """Without them, the total of an oversampled file would pass for the population's."""
    if model.is_weighted and sample_weight is None:
        named = "" if model.weight_name is None else f" ({quote(model.weight_name)})"
        raise InputError(
            f"The model was fitted with weights{named}, so pass these rows' `sample_weight` too. "
            "If they are a plain sample, pass sample_weight=1."
        )
