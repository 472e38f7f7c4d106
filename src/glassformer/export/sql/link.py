"""The stages from scores to the output columns: the link's inverse, then the outputs' formulas."""

from collections.abc import Sequence
from typing import Any, assert_never

from glassformer.export.sql.dialect import Dialect, Stage, case
from glassformer.export.sql.formulas import formula_in_sql
from glassformer.export.sql.scoring import LARGEST_FLOAT, side_name, total
from glassformer.export.tables_only import SMALLEST_LOG, differences, side_tables
from glassformer.families.formulas import (
    EXPOSURE,
    PREDICTION,
    SCORE,
    Leaf,
    SideScore,
)
from glassformer.families.links import (
    LARGEST_LOG_MEAN,
    Differences,
    Exp,
    Logistic,
    Softmax,
    Spread,
    Step,
)
from glassformer.families.outputs import Computed, Likeliest, Output
from glassformer.model.model import AdditiveModel

_IS_EXPOSURE = f"exposure BETWEEN 0 AND {LARGEST_FLOAT}"


class Linking:
    """Adds stages, each of which works on the columns that the one before it left."""

    def __init__(
        self, model: AdditiveModel, outputs: Sequence[Output], sql: Dialect, prefix: str
    ) -> None:
        self._sql, self._prefix, self._outputs = sql, prefix, outputs
        self._has_exposure = model.schema.roles.exposure is not None
        self._carried: dict[Leaf, str] = {
            SideScore(side): side_name(k) for k, side in enumerate(side_tables(outputs))
        }
        if self._has_exposure:
            self._carried[EXPOSURE] = "exposure"
        if any(isinstance(output, Computed) for output in outputs):
            self._carried[SCORE] = "score_0"
        self.stages: list[Stage] = []
        columns = [f"score_{k}" for k in range(model.family.n_scores)]
        for step in model.family.link.inverse:
            columns = self._follow(step, columns)
        results = {f"result_{k}": self._result(x, columns) for k, x in enumerate(outputs)}
        self.stages.append(Stage(f"{prefix}outputs", results))

    def output_values(self, results: Sequence[str]) -> list[str]:
        """From the columns of the last stage."""
        return [
            self._labelled(result, output) if isinstance(output, Likeliest) else result
            for result, output in zip(results, self._outputs, strict=True)
        ]

    def _follow(self, step: Step, columns: list[str]) -> list[str]:
        match step:
            case Exp():
                return self._add("exp", [_exp(x, is_capped=True) for x in columns])
            case Spread():
                number, lines = self._sql.number, zip(step.slopes, step.constants, strict=True)
                return self._add(
                    "line", [f"{columns[0]} * {number(a)} + {number(b)}" for a, b in lines]
                )
            case Softmax():
                [highest] = self._add("highest", [self._sql.greatest(columns)], columns)
                odds = self._add("odds", [_exp(f"{x} - {highest}") for x in columns])
                [all_odds] = self._add("total", [total(odds)], odds)
                return self._add("share", [f"{x} / {all_odds}" for x in odds])
            case Logistic():
                odds = [_exp(f"-{x}", is_capped=True) for x in columns]
                return self._add("logistic", [f"1 / (1 + {x})" for x in odds])
            case Differences():
                return self._add("share", differences(columns))
            case _:
                assert_never(step)

    def _add(self, name: str, values: list[str], kept: Sequence[str] = ()) -> list[str]:
        """A stage with these values, and the names that it gives them."""
        name = f"{name}_{len(self.stages) + 1}"
        columns = {f"{name}_{k}": value for k, value in enumerate(values)}
        kept = list(dict.fromkeys([*kept, *self._carried.values()]))
        self.stages.append(Stage(f"{self._prefix}{name}", columns, kept))
        return list(columns)

    def _result(self, output: Output, columns: list[str]) -> str:
        if isinstance(output, Likeliest):
            branches = " ".join(f"WHEN {x} THEN {k}" for k, x in enumerate(columns))
            return f"CASE {self._sql.greatest(columns)} {branches} END"
        if isinstance(output, Computed):
            # `greatest` and `least` pass over a NULL.
            is_known = "score_0 IS NOT NULL" + f" AND {_IS_EXPOSURE}" * self._has_exposure
            known = {EXPOSURE: "1e0", PREDICTION: columns[0]} | self._carried
            return case([(is_known, formula_in_sql(self._sql, output.formula, known))])
        value = columns[output.column]
        return case([(_IS_EXPOSURE, f"exposure * {value}")]) if self._has_exposure else value

    def _labelled(self, position: str, output: Likeliest) -> str:
        labels = enumerate(output.labels.tolist())
        branches = " ".join(f"WHEN {k} THEN {_label(self._sql, x)}" for k, x in labels)
        return f"CASE {position} {branches} END"


def _exp(value: str, is_capped: bool = False) -> str:
    cap = [(f"{value} > {LARGEST_LOG_MEAN}", f"exp({LARGEST_LOG_MEAN}e0)")] * is_capped
    return case([(f"{value} < {SMALLEST_LOG}", "0e0"), *cap], f"exp({value})")


def _label(sql: Dialect, label: Any) -> str:
    if isinstance(label, bool):
        return sql.truth(label)
    if isinstance(label, float):
        return sql.as_float(sql.number(label))
    return str(label) if isinstance(label, int) else sql.text(label)
