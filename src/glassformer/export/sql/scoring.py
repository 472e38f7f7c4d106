"""The stages from a raw row to its score: values, entries, fractions, and the sum of the terms."""

from collections.abc import Sequence
from math import prod

import numpy as np

from glassformer.data.schema.feature import Feature
from glassformer.export.sql.cells import Reader
from glassformer.export.sql.dialect import Dialect, Stage, case
from glassformer.export.tables_only import Locator, distinct_locators, term_locators
from glassformer.model.model import AdditiveModel

LARGEST_FLOAT = "1e308"

_MOST_SUMMED = 16  # engines limit an expression's depth, and a + b + c is as deep as it is long
_HALF_A_MICROSECOND = 5e-7


class Scoring:
    """The last stage has a `score_k` for each score, and `exposure` if the model has one."""

    def __init__(self, model: AdditiveModel, sql: Dialect, prefix: str) -> None:
        self._model, self._sql, self._prefix = model, sql, prefix
        self._tables, self._reader = model.tables, Reader(sql, model.schema)
        self._by_term = term_locators(self._tables)
        self._locators = distinct_locators(self._by_term)

    def arrays(self) -> dict[str, np.ndarray]:
        knots = {self._knots(r): self._cuts(r) for r in self._locators if len(r.axis.knots)}
        terms = enumerate(self._tables.by_term)
        return knots | {self._term(j): term.values.ravel() for j, term in terms}

    def stages(self) -> list[Stage]:
        roles, curved = (
            self._roles(),
            [locator for locator in self._locators if locator.interpolates],
        )
        entries = {_entry(locator): self._locate(locator) for locator in self._locators}
        fractions = {_fraction(locator): self._fraction(locator) for locator in curved}
        scores = {f"score_{k}": self._score(k) for k in range(self._model.family.n_scores)}
        values = dict.fromkeys(_value(locator.feature) for locator in curved)
        exposure = [name for name in roles if name == "exposure"]
        return [
            Stage(f"{self._prefix}values", self._values() | roles),
            Stage(f"{self._prefix}entries", entries, [*values, *roles], reads_arrays=True),
            Stage(f"{self._prefix}fractions", fractions, [*entries, *roles], reads_arrays=True),
            Stage(f"{self._prefix}scores", scores, exposure, reads_arrays=True),
        ]

    def _values(self) -> dict[str, str]:
        values: dict[str, str] = {}
        for j, feature in enumerate(self._model.schema.features):
            if feature.kind == "levels":
                values |= self._reader.level_cells(feature, self._tables.mains[j].axis, _value(j))
            elif feature.kind == "empty":
                values[_value(j)] = self._reader.column(feature.name)
            else:
                values[_value(j)] = self._reader.quantity(feature)
        return values

    def _roles(self) -> dict[str, str]:
        roles = self._model.schema.roles
        named = {"exposure": roles.exposure, "score_offset": roles.offset}
        return {
            role: self._reader.quantity(Feature(name, "number"))
            for role, name in named.items()
            if name is not None
        }

    def _locate(self, locator: Locator) -> str:
        feature, axis = self._model.schema.features[locator.feature], locator.axis
        value = _value(locator.feature)
        if feature.kind == "empty":
            return str(axis.missing)
        if feature.kind == "levels":
            return self._reader.level_entry(feature, axis, value)
        special = [
            (f"{value} = {self._sql.number(code)}", str(entry))
            for entry, code in enumerate(axis.special, start=axis.n_ordinary)
        ]
        reached = self._sql.knots_reached(value, self._cuts(locator), self._knots(locator))
        return case([(f"{value} IS NULL", str(axis.missing)), *special], reached)

    def _cuts(self, locator: Locator) -> np.ndarray:
        """A time on a step's knot must reach it, however an engine rounds its seconds."""
        is_time = self._model.schema.features[locator.feature].kind in ("date", "duration")
        return locator.axis.knots - (_HALF_A_MICROSECOND if is_time and locator.axis.steps else 0.0)

    def _fraction(self, locator: Locator) -> str:
        sql, knots = self._sql, locator.axis.knots
        value, entry = _value(locator.feature), _entry(locator)
        is_between = f"{entry} < {len(knots) - 1} AND {value} > {sql.number(knots[0])}"
        left, right = (sql.element(self._knots(locator), at) for at in (entry, f"{entry} + 1"))
        if np.isinf(float(knots[-1]) - float(knots[0])):
            value, left, right = (f"{each} / 2" for each in (value, left, right))
        fraction = sql.flushed(f"({value} - {left}) / ({right} - {left})")
        return case([(is_between, fraction)], "0e0")

    def _score(self, k: int) -> str:
        parts = [self._sql.number(self._tables.intercept[k])]
        parts += [self._look_up(j, locators, k) for j, locators in enumerate(self._by_term)]
        if self._model.schema.roles.offset is not None:
            parts.append(case([(f"abs(score_offset) <= {LARGEST_FLOAT}", "score_offset")]))
        return total(parts)

    def _look_up(self, position: int, locators: Sequence[Locator], k: int) -> str:
        """Interpolate along each locator in turn. A next entry always exists: `unseen` is last."""
        shape = self._tables.by_term[position].values.shape
        strides = [prod(shape[side + 1 :]) for side in range(len(locators))]
        cell = " + ".join(
            _entry(locator) + (f" * {stride}" if stride > 1 else "")
            for locator, stride in zip(locators, strides, strict=True)
        )

        def along(side: int, shift: int) -> str:
            if side == len(locators):
                at = f"{cell} + {shift}" if shift else cell
                return self._sql.element(self._term(position), at)
            here, fraction = along(side + 1, shift), _fraction(locators[side])
            if not locators[side].interpolates:
                return here
            there = along(side + 1, shift + strides[side])
            return f"({here} * (1 - {fraction}) + {there} * {fraction})"

        return along(0, k)

    def _knots(self, locator: Locator) -> str:
        return f"{self._prefix}knots_{locator.number}"

    def _term(self, position: int) -> str:
        return f"{self._prefix}term_{position + 1}"


def total(parts: Sequence[str]) -> str:
    if len(parts) <= _MOST_SUMMED:
        return "\n    + ".join(parts)
    starts = range(0, len(parts), _MOST_SUMMED)
    return total([f"({total(parts[start : start + _MOST_SUMMED])})" for start in starts])


def _value(feature: int) -> str:
    return f"value_{feature + 1}"


def _entry(locator: Locator) -> str:
    return f"entry_{locator.number}"


def _fraction(locator: Locator) -> str:
    return f"fraction_{locator.number}"
