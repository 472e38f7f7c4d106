"""Names, values and p-values formatted as plain text, which each medium escapes itself."""

from itertools import pairwise

import numpy as np

from glassformer.common.messages import number, short
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.entries import shown_entries
from glassformer.data.schema.feature import Feature
from glassformer.families.outputs import Likeliest
from glassformer.model.model import AdditiveModel

LONGEST_NAME = 200
"""Only text that is no name at all is cut."""
_LEAST_P_VALUE, _MOST_CLASSES = 0.001, 10


def signed(value: float) -> str:
    return ("+" if value >= 0 else "") + number(value, 3)


def p_value(p: float) -> str:
    """A test's far tail is only approximate, so it is not spelled out."""
    return f"p < {_LEAST_P_VALUE}" if p < _LEAST_P_VALUE else f"p = {p:.3f}"


def name_label(name: object) -> str:
    return short(name, LONGEST_NAME)


def value_label(feature: Feature, value: float, longest: int = LONGEST_NAME) -> str:
    """One of a feature's inner values, as the user knows it."""
    return short(_value_words(feature, np.array([value], dtype=float), 6)[0], longest)


def setting_label(feature: Feature, value: float) -> str:
    return f"{name_label(feature.name)} = {value_label(feature, value)}"


def entry_labels(feature: Feature, axis: Axis, *, exact: bool = False) -> list[str]:
    """A name for each entry that is shown. `exact` names them as `effect` does, for a file."""
    inner, n_knots = shown_entries(feature, axis)[1], len(axis.knots)
    if exact:
        return _value_words(feature, inner, None)
    for digits in (6, 9, None):
        names = [name_label(words) for words in _value_words(feature, inner, digits)]
        if feature.kind != "number" or len(set(names)) == len(names):
            break
    if axis.steps and n_knots > 1:
        starts = names[1:n_knots]
        between = [f"{low} to under {high}" for low, high in pairwise(starts)]
        names[:n_knots] = [f"under {starts[0]}", *between, f"from {starts[-1]}"]
    return names


def _value_words(feature: Feature, values: np.ndarray, digits: int | None) -> list[str]:
    def words(value: float, shown: object) -> str:
        if np.isnan(value):
            return "missing"
        if feature.kind == "levels":
            return "an unseen level" if value < 0 else str(shown)
        if feature.kind != "number":
            return str(shown).removesuffix(" 00:00:00")
        if value.is_integer() and abs(value) < 1e15:
            return f"{value:z.0f}"
        return repr(value) if digits is None else f"{value:.{digits}g}"

    return list(map(words, values.tolist(), feature.display(values)))


def class_label(model: AdditiveModel, column: int, longest: int = LONGEST_NAME) -> str:
    """What one of several scores stands for."""
    return short(model.family.score_labels[column], longest)


def class_words(label: object) -> str:
    """A class in a sentence, where a bare number would be read as an amount."""
    name = name_label(label)
    return name if name[:1].isalpha() else f"class {name}"


def prediction_label(model: AdditiveModel, score: np.ndarray) -> str:
    """What one (scores,) score predicts. With several classes, each one's probability."""
    family = model.family
    shares = family.predict(score[None])[0]
    classes = [x.labels for x in family.outputs if isinstance(x, Likeliest) and len(x.labels) > 2]
    if not classes:
        return family.prediction_words(score, model.schema.roles.exposure is not None)
    leading = np.sort(np.argsort(-shares, kind="stable")[:_MOST_CLASSES])
    parts = [f"{shares[k]:.1%} for {class_words(classes[0][k])}" for k in leading]
    if n_others := len(shares) - len(leading):
        parts.append(f"{np.delete(shares, leading).sum():.1%} for {n_others:,} more")
    return f"Probabilities: {', '.join(parts)}"


def target_label(model: AdditiveModel) -> str:
    """What a regressor's mean measures."""
    target = "the target" if model.target_name is None else short(model.target_name, 60)
    exposure = model.schema.roles.exposure
    return target if exposure is None else f"{target} per {short(exposure, 40)}"


def score_label(model: AdditiveModel) -> str:
    """What the score measures."""
    return model.family.score_words(target_label(model))


def mean_label(outcome: str) -> str:
    """What an axis of mean outcomes is called. A share is a mean already."""
    return f"S{outcome[1:]}" if outcome.startswith("share ") else f"Mean {outcome}"


def effect_label(model: AdditiveModel, *, is_ratio: bool = False) -> str:
    """What an effect's axis is called."""
    if is_ratio and (ratio := model.family.ratio_words(target_label(model))):
        return ratio[0].upper() + ratio[1:]
    return f"Effect on {score_label(model)}"


def remainder_note(model: AdditiveModel) -> str:
    if model.remainder is None:
        return "The model has no remainder."
    share = model.remainder_share
    return f"Not shown: the remainder, {share:.1%} of the score's variance."
