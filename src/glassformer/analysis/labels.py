"""Words and numbers for readers. They are plain text, which each medium escapes in its own way."""

import numpy as np

from glassformer.common.messages import number, short
from glassformer.data.schema.feature import Feature
from glassformer.model.model import AdditiveModel

_LEAST_P_VALUE = 0.001


def signed(value: float) -> str:
    return ("+" if value >= 0 else "") + number(value, 3)


def p_value(p: float) -> str:
    """A test's far tail is only approximate, so it is not spelled out."""
    return f"p < {_LEAST_P_VALUE}" if p < _LEAST_P_VALUE else f"p = {p:.3f}"


def value_label(feature: Feature, value: float, longest: int = 40) -> str:
    """One of a feature's inner values, as the user knows it."""
    if np.isnan(value):
        return "missing"
    if feature.kind == "number":
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e12 else f"{value:.6g}"
    if feature.kind == "levels" and value < 0:
        return "an unseen level"
    shown = str(feature.display(np.array([value]))[0])
    return short(shown if feature.kind == "levels" else shown.removesuffix(" 00:00:00"), longest)


def class_label(model: AdditiveModel, column: int, longest: int = 24) -> str:
    """What one of several scores stands for."""
    return short(model.family.score_labels[column], longest)


def target_label(model: AdditiveModel) -> str:
    """What a regressor's mean measures."""
    target = "the target" if model.target_name is None else short(model.target_name, 24)
    exposure = model.schema.roles.exposure
    return target if exposure is None else f"{target} per {short(exposure, 16)}"


def score_label(model: AdditiveModel) -> str:
    """What the score measures."""
    return model.family.score_words(target_label(model))


def remainder_note(model: AdditiveModel) -> str:
    if model.remainder is None:
        return "The model has no remainder."
    share = model.remainder_share
    return f"Not shown: the remainder, {share:.1%} of the score's variance."
