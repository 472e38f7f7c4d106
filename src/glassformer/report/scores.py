"""The model's measures, beside a linear model's and the base rate's."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.comparison import ComparedModels
from glassformer.analysis.estimates import paired_measures
from glassformer.analysis.period_estimates import estimates
from glassformer.families.base import Family, Measure, ScoredRows
from glassformer.families.batches import Batches
from glassformer.fitting.validation import without_features
from glassformer.model.model import AdditiveModel
from glassformer.report.figures import between, shown
from glassformer.report.given_rows import GivenRows
from glassformer.report.text_tables import Cell, TextTable

Measures = Mapping[str, float]

OWN, LINEAR, BASE = "this model", "a linear model", "the base rate"
_HEADLINES = "auc", "accuracy", "rmse", "concordance", "pinball"


class MeasureLine(NamedTuple):
    measure: Measure
    own: str
    limits: str
    others: dict[str, str]


@dataclass(frozen=True)
class Standing:
    """The model's deviance beside a yardstick's."""

    yardstick: str
    change: float
    """-0.1 is 10% lower."""
    is_clear: bool | None
    """Whether its paired interval leaves out zero, if there is one."""


@dataclass(frozen=True)
class MeasureList:
    n_rows: int
    lines: list[MeasureLine]
    standings: list[Standing]
    measures: Measures

    @classmethod
    def of(
        cls,
        family: Family,
        n_rows: int,
        own: Measures,
        yardsticks: Mapping[str, Measures],
    ) -> "MeasureList | None":
        others = {name: measures for name, measures in yardsticks.items() if measures}
        lines = [
            MeasureLine(
                measure,
                shown(own[measure.name]),
                between(*(own.get(f"{measure.name}_{end}", np.nan) for end in ("lower", "upper"))),
                {name: shown(x.get(measure.name, np.nan)) for name, x in others.items()},
            )
            for measure in family.measures
            if np.isfinite(own.get(measure.name, np.nan))
        ]
        standings = [_standing(name, own, measures) for name, measures in others.items()]
        standings = [each for each in standings if np.isfinite(each.change)]
        return cls(n_rows, lines, standings, own) if lines else None

    @classmethod
    def on(cls, rows: ScoredRows, others: Mapping[str, Measures]) -> "MeasureList | None":
        """With limits, and beside the base rate too."""
        return cls.of(rows.family, len(rows), measured(rows), {BASE: _of_base_rate(rows), **others})

    @property
    def yardsticks(self) -> list[str]:
        return list(self.lines[0].others)

    @property
    def table(self) -> TextTable:
        headings = [name.partition(" ")[2].capitalize() for name in self.yardsticks]
        lines = [
            [
                Cell(x.measure.title, x.measure.better),
                Cell(x.own, x.limits, True),
                *x.others.values(),
            ]
            for x in self.lines
        ]
        return TextTable(["Measure", "This model", *headings], lines)

    @property
    def headlines(self) -> list[MeasureLine]:
        return [line for line in self.lines if line.measure.name in _HEADLINES]


@dataclass(frozen=True)
class Scores:
    validation: MeasureList | None
    test: MeasureList | None = None
    compared: ComparedModels | None = None
    """Between the model and the linear model, on the rows given."""
    are_training_rows: bool = False
    coverage: dict[str, float] = field(default_factory=dict)
    """The prediction intervals' `level`, and the `share` of the rows that lie in them."""

    @classmethod
    def of(cls, model: AdditiveModel, rows: GivenRows | None) -> "Scores":
        family, stored = model.family, {BASE: model.base_scores, LINEAR: model.linear_scores}
        validation = MeasureList.of(
            family, model.n_validation_rows, model.validation_scores, stored
        )
        if rows is None or (scored := rows.scored) is None:
            return cls(validation)
        entries = {OWN: scored}
        if model.linear is not None:
            score = model.linear.score(rows.values) + rows.offset[:, None]
            entries[LINEAR] = replace(scored, score=score)
        compared = ComparedModels(entries, labels.target_label(model))
        test = MeasureList.on(scored, compared.measures.drop(index=OWN).to_dict("index"))
        return cls(
            validation, test, compared, rows.are_training_rows(model), _coverage(model, rows)
        )

    @property
    def fairest(self) -> MeasureList | None:
        """The scores that the summary quotes."""
        if self.test is None or (self.are_training_rows and self.validation):
            return self.validation
        return self.test


def measured(rows: ScoredRows) -> dict[str, float]:
    return estimates(Batches.of(rows))


def _of_base_rate(scored: ScoredRows) -> Measures:
    """Its measures, and the paired limits of its deviance less the model's."""
    base = without_features(scored.family, scored.target)
    deviance = [measure for measure in scored.family.measures if measure.name == "deviance"]
    return base.measure() | paired_measures([scored, base], [deviance, deviance])[1]


def _standing(name: str, own: Measures, other: Measures) -> Standing:
    change = own.get("deviance", np.nan) / (other.get("deviance") or np.nan) - 1
    lower, upper = (other.get(f"deviance_difference_{end}", np.nan) for end in ("lower", "upper"))
    return Standing(name, change, None if np.isnan(lower) else bool(lower > 0 or upper < 0))


def _coverage(model: AdditiveModel, rows: GivenRows) -> dict[str, float]:
    if rows.scored is None or (found := rows.intervals(model)) is None:
        return {}
    (level, (lower, upper)), exposure = found, 1.0 if rows.exposure is None else rows.exposure
    total = rows.scored.target.value * exposure
    is_inside = (lower <= total) & (total <= upper)
    share = np.average(is_inside, weights=rows.scored.weight / exposure)
    return {"level": level, "share": float(share)}
