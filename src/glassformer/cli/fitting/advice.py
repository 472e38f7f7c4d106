"""What a careful colleague would point out about a fit."""

import re
import shlex
from typing import Any

import numpy as np

from glassformer.cli.console import note
from glassformer.data.messages import listing, quote
from glassformer.data.schema import Schema

_CODE_NAME = re.compile(r"(?i:zip|postal|post_?code|(^|[\W_])(plz|id)$|code$)|[a-z](ID|Id)$")
_NEAR_PERFECT = {"auc": 0.999, "r2": 0.99}


def suggest_categorical(schema: Schema, values: np.ndarray) -> None:
    for feature, column in zip(schema.features, values.T, strict=True):
        if feature.kind == "number" and _looks_like_codes(str(feature.name), column):
            note(
                f"Column {quote(feature.name)} is read as a number, but looks like codes. "
                f"If it is, add --categorical {shlex.quote(str(feature.name))}"
            )


def point_out_leak(model: Any) -> None:
    scores = model.validation_scores_
    if any(scores.get(name, 0) >= least for name, least in _NEAR_PERFECT.items()):
        leading = model.summary()["importance"].nlargest(3).index.tolist()
        note(
            "The validation score is near-perfect, so a feature may give the target away. "
            f"Look at {listing(leading)}, and use --drop for any that would not be known in time."
        )


def _looks_like_codes(name: str, column: np.ndarray) -> bool:
    """Whole numbers named as codes, or of five digits or more, all as long and often repeated."""
    numbers = column[np.isfinite(column)]
    if not len(numbers) or numbers.min() < 0 or (np.trunc(numbers) != numbers).any():
        return False
    distinct = np.unique(numbers)
    if _CODE_NAME.search(name):
        return len(distinct) > 2
    digits = {len(f"{number:.0f}") for number in distinct[[0, -1]]}
    are_round = not (distinct % 10).any()
    is_repeated = 2 < len(distinct) <= len(numbers) / 5
    return digits in ({5}, {6}) and is_repeated and not are_round
