"""The calibration of several classes, which no one slope or total describes."""

import numpy as np
from scipy.special import entr

from glassformer.analysis.estimates import errors_of
from glassformer.analysis.experience import experience
from glassformer.families.base import ScoredRows
from glassformer.families.batches import Batches

SURPRISE = "surprise"
"""The log loss over the probabilities' own entropy. Over one, they are too sure."""


def ratio_name(column: int) -> str:
    return f"ratio_of_class_{column}"


def class_calibration(batches: Batches) -> dict[str, float]:
    """Each class's actual over expected, and the surprise, with limits. One score has none."""
    if (family := batches.family).n_scores == 1:
        return {}
    found: dict[str, float] = {}
    for k in range(family.n_scores):
        line = experience(family, [batches], k).iloc[0]
        found |= _named(ratio_name(k), line["ratio"], line["lower"], line["upper"])

    def parts(rows: ScoredRows) -> np.ndarray:
        loss = family.loss(rows.target.value, rows.score)
        return rows.target.weight * np.stack([loss, entr(rows.prediction).sum(axis=1)])

    with np.errstate(all="ignore"):
        ratio = batches.ratio(parts)
        spread = np.exp(errors_of(ratio, batches).reach / ratio.value)
    return found | _named(SURPRISE, ratio.value, ratio.value / spread, ratio.value * spread)


def _named(name: str, *figures: float) -> dict[str, float]:
    return dict(zip((name, f"{name}_lower", f"{name}_upper"), map(float, figures), strict=True))
