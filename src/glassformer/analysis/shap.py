"""A model's Shapley values as a `shap.Explanation`."""

from typing import Any

import numpy as np

from glassformer.analysis.frames import feature_values
from glassformer.data.frames.columns import cell_text
from glassformer.data.schema.feature import Feature
from glassformer.model.model import AdditiveModel


def shap_explanation(model: AdditiveModel, values: np.ndarray, offset: np.ndarray) -> Any:
    import shap

    parts = feature_values(model, values, offset)
    base, stacked = parts.pop("intercept"), np.stack(list(parts.values()), axis=1)
    features = dict(zip(model.term_names, model.schema.features, strict=False))
    numbers = dict(zip(features, values.T, strict=True))
    # The offset and the remainder read no feature, so each is its own value.
    data = {name: numbers.get(name, part[:, 0]) for name, part in parts.items()}
    shown = [_shown(features.get(name), column) for name, column in data.items()]
    has_one_score = model.family.n_scores == 1
    return shap.Explanation(
        stacked[:, :, 0] if has_one_score else stacked,
        base[:, 0] if has_one_score else base,
        data=np.column_stack(list(data.values())),
        display_data=np.column_stack(shown),
        feature_names=list(map(str, parts)),
        output_names=None if has_one_score else list(map(str, model.family.score_labels)),
    )


def _shown(feature: Feature | None, values: np.ndarray) -> np.ndarray:
    if feature is None or feature.kind in ("number", "empty"):
        return values.astype(object)
    return np.array([cell_text(cell) for cell in feature.display(values)], object)
