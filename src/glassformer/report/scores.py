"""The model's measures beside a linear model's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from glassformer.common.messages import number
from glassformer.families.base import Family
from glassformer.model.model import AdditiveModel
from glassformer.report.given_rows import GivenRows

Measures = Mapping[str, float]


@dataclass(frozen=True)
class MeasureList:
    lines: list[tuple[str, str, str, str]]
    """The measure, which way is better, and the model's and the linear model's values."""
    has_linear: bool
    deviance_ratio: float | None
    """The model's over the linear model's."""

    @classmethod
    def of(cls, family: Family, own: Measures, linear: Measures) -> "MeasureList | None":
        lines = [
            (m.title, m.better, _shown(own[m.name]), _shown(linear.get(m.name, np.nan)))
            for m in family.measures
            if np.isfinite(own.get(m.name, np.nan))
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
        validation = MeasureList.of(model.family, model.validation_scores, model.linear_scores)
        if rows is None or rows.scored is None:
            return cls(validation)
        own, linear = rows.scored.measure(), {}
        if model.linear is not None:
            score = model.linear.score(rows.values) + rows.offset[:, None]
            linear = replace(rows.scored, score=score).measure()
        return cls(validation, MeasureList.of(model.family, own, linear), len(rows.scored))


def _shown(value: float) -> str:
    if not np.isfinite(value):
        return "-"
    return f"{value:#.4g}" if abs(value) < 1000 else number(value)
