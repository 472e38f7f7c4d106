"""One feature's table, in the user's own values."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from glassformer.additive.model import AdditiveModel
from glassformer.additive.profiles import Profile
from glassformer.additive.terms import Main
from glassformer.arguments import check_choice
from glassformer.data.axes import Axis
from glassformer.data.columns import from_pandas
from glassformer.data.messages import quote
from glassformer.data.names import Name
from glassformer.data.notation import Notation
from glassformer.data.schema import Feature
from glassformer.errors import InputError, InputWarning
from glassformer.present.frames import feature_position


def shown_entries(feature: Feature, axis: Axis) -> tuple[np.ndarray, np.ndarray]:
    """The entries worth showing, and the inner value of each. Missing is last, if fit saw any."""
    missing = [np.nan] if feature.has_missing or feature.kind == "empty" else []
    inner = np.array([*axis.knots, *range(axis.n_levels), *axis.special, *missing], dtype=float)
    return np.arange(len(inner)), inner


def effect_frame(
    model: AdditiveModel, name: Name, reference: Any, scale: str, kind: str
) -> pd.DataFrame:
    check_choice("scale", scale, ("link", "ratio"))
    check_choice("kind", kind, ("additive", "marginal"))
    if scale == "ratio" and model.family.link == "identity":
        raise InputError('A Gaussian model\'s effects add up, so they have no `scale="ratio"`.')
    position = feature_position(model, name)
    feature, profile = model.schema.features[position], model.estimate.profiles[position]
    main = model.estimate.tables.mains[position]
    if kind == "marginal":
        main = Main(main.axis, profile.marginal)
    entries, inner = shown_entries(feature, main.axis)
    effect = main.values[entries]
    if reference is not None:
        effect = effect - main.at(_read_reference(feature, reference))
    return _as_frame(
        model, feature.display(inner), np.exp(effect) if scale == "ratio" else effect, profile
    )


def _as_frame(
    model: AdditiveModel, index: pd.Index, effect: np.ndarray, profile: Profile
) -> pd.DataFrame:
    rows = profile.rows[: len(index)].repeat(effect.shape[1])
    if effect.shape[1] > 1:
        index = pd.MultiIndex.from_product([index, model.classes], names=[index.name, "class"])
    return pd.DataFrame({"effect": effect.ravel(), "rows": rows}, index)


def _read_reference(feature: Feature, reference: Any) -> np.ndarray:
    if feature.pooled and reference == feature.levels[-1]:
        return np.array([len(feature.levels) - 1.0])
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        inner = feature.read(from_pandas(pd.Series([reference])), Notation())
    is_unseen = feature.kind == "levels" and inner[0] < 0
    if is_unseen or (np.isnan(inner[0]) and not (feature.has_missing and pd.isna(reference))):
        raise InputError(
            f"The reference {quote(reference)} is not a value of {quote(feature.name)}."
        )
    return inner
