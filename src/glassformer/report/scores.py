"""The model's measures beside a linear model's."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from glassformer.analysis import labels
from glassformer.families.measures import measure
from glassformer.model.model import AdditiveModel
from glassformer.report.given_rows import GivenRows

_MEASURES = {
    "deviance": ("Deviance", "lower is better"),
    "log_loss": ("Log loss", "lower is better"),
    "rmse": ("RMSE", "lower is better"),
    "r2": ("R²", "higher is better"),
    "accuracy": ("Accuracy", "higher is better"),
    "auc": ("AUC", "higher is better"),
    "gini": ("Gini", "higher is better"),
    "ks": ("KS", "higher is better"),
    "actual_over_expected": ("Actual / expected", "1 is best"),
}
Measures = Mapping[str, float]


@dataclass(frozen=True)
class MeasureList:
    lines: list[tuple[str, str, str, str]]
    """The measure, which way is better, and the model's and the linear model's values."""
    has_linear: bool
    deviance_ratio: float | None
    """The model's over the linear model's."""

    @classmethod
    def of(cls, own: Measures, linear: Measures) -> "MeasureList | None":
        lines = [
            (*_MEASURES.get(name, (name, "")), _shown(value), _shown(linear.get(name, np.nan)))
            for name, value in own.items()
            if np.isfinite(value)
        ]
        ratio = own.get("deviance", np.nan) / (linear.get("deviance") or np.nan)
        return cls(lines, bool(linear), ratio if np.isfinite(ratio) else None) if lines else None


@dataclass(frozen=True)
class Scores:
    validation: MeasureList | None
    test: MeasureList | None = None
    n_test_rows: int = 0

    @classmethod
    def of(cls, model: AdditiveModel, rows: GivenRows | None) -> "Scores":
        validation = MeasureList.of(model.validation_scores, model.linear_scores)
        if rows is None or rows.sample is None:
            return cls(validation)
        own, linear = measure(model.family, rows.sample, rows.score), {}
        if model.linear is not None:
            score = model.linear.score(rows.values) + rows.offset[:, None]
            linear = measure(model.family, rows.sample, score)
        return cls(validation, MeasureList.of(own, linear), len(rows.sample))


def _shown(value: float) -> str:
    if not np.isfinite(value):
        return "-"
    return f"{value:#.4g}" if abs(value) < 1000 else labels.number(value)
