"""The stages from a raw row to its score: values, entries, fractions, and the sum of the terms."""

from collections.abc import Sequence
from math import prod

import numpy as np

from glassformer.export.spellings import special_entries, step_twins
from glassformer.export.sql.cells import Reader
from glassformer.export.sql.dialect import Dialect, Stage, case
from glassformer.export.tables_only import Locator, distinct_locators, term_locators
from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Tables

LARGEST_FLOAT = "1e308"

_MOST_SUMMED = 16  # engines limit an expression's depth, and a + b + c is as deep as it is long
_HALF_A_MICROSECOND = 5e-7


class Scoring:
    """The last stage has a `score_k` for each score, a `side_k` for each of the side tables, and
    `exposure` if the model has one.
    """

    def __init__(
        self, model: AdditiveModel, sql: Dialect, prefix: str, sides: Sequence[Tables] = ()
    ) -> None:
        self._model, self._sql, self._prefix = model, sql, prefix
        self._tables, self._sides = model.tables, sides
        self._terms = [term for tables in (model.tables, *sides) for term in tables.by_term]
        self._all_by_term = term_locators(model.tables, *sides)
        self._by_term = self._all_by_term[: len(model.tables.by_term)]
        self._locators = distinct_locators(self._all_by_term)
        self._hidden = {j for j, term in enumerate(model.terms) if not term.is_shown}

    def arrays(self) -> dict[str, np.ndarray]:
        knots = {self._knots(r): r.axis.knots for r in self._locators if r.interpolates}
        terms = ((j, term) for j, term in enumerate(self._terms) if j not in self._hidden)
        return knots | {self._term(j): term.values.ravel() for j, term in terms}

    def stages(self) -> list[Stage]:
        reader, schema = Reader(self._sql, self._model.schema), self._model.schema
        for j, feature in enumerate(schema.features):
            reader.feature(feature, self._tables.mains[j].axis, _value(j))
        named = {"exposure": schema.roles.exposure, "score_offset": schema.roles.offset}
        roles = [reader.role(column, role) for role, column in named.items() if column is not None]
        curved = [locator for locator in self._locators if locator.interpolates]
        entries = {_entry(locator): self._locate(locator) for locator in self._locators}
        fractions = {_fraction(locator): self._fraction(locator) for locator in curved}
        values = dict.fromkeys(_value(locator.feature) for locator in curved)
        read = [*map(_value, range(len(schema.features))), *roles]
        return [
            *reader.workings.stages(f"{self._prefix}values", read),
            Stage(f"{self._prefix}entries", entries, [*values, *roles]),
            Stage(f"{self._prefix}fractions", fractions, [*entries, *roles], reads_arrays=True),
            *self._score_stages([name for name in roles if name == "exposure"]),
        ]

    def _locate(self, locator: Locator) -> str:
        sql, axis, value = self._sql, locator.axis, _value(locator.feature)
        if not len(axis.knots):
            return value if axis.n_levels else str(axis.missing)
        special = [
            (f"{value} = {sql.number(code)}", str(entry))
            for code, entry in special_entries(axis).items()
        ]
        twins = step_twins(axis)
        on_knots = [
            (f"{value} = {sql.number(twin)}", str(entry))
            for twin, entry in zip(twins, axis.locate(np.array([*twins.values()]))[0], strict=True)
        ]
        reached = sql.knots_reached(value, self._cuts(locator))
        return case([(f"{value} IS NULL", str(axis.missing)), *special, *on_knots], reached)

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

    def _score_stages(self, kept: list[str]) -> list[Stage]:
        name, intercept, sides = (
            f"{self._prefix}scores",
            self._tables.intercept,
            self._side_scores(),
        )
        loop = self._sql.each_score(intercept, self._sum) if len(intercept) > 1 else None
        if loop is None:
            scores = {f"score_{k}": self._score(k) for k in range(len(intercept))}
            return [Stage(name, scores | sides, kept, reads_arrays=True)]
        packed, scores = loop[0], {f"score_{k}": score for k, score in enumerate(loop[1])}
        return [
            Stage(f"{name}_listed", {"scores": packed} | sides, kept, reads_arrays=True),
            Stage(name, scores, [*sides, *kept]),
        ]

    def _score(self, k: int) -> str:
        return self._sum(self._sql.number(self._tables.intercept[k]), k)

    def _sum(self, intercept: str, k: int | str) -> str:
        shown = (j for j in range(len(self._by_term)) if j not in self._hidden)
        parts = [self._look_up(j, self._by_term[j], k) for j in shown]
        if self._model.schema.roles.offset is not None:
            parts.append(case([(f"abs(score_offset) <= {LARGEST_FLOAT}", "score_offset")]))
        return total([intercept, *parts])

    def _side_scores(self) -> dict[str, str]:
        scores, start = {}, len(self._by_term)
        for number, side in enumerate(self._sides):
            own = range(start, start + len(side.by_term))
            parts = [self._look_up(j, self._all_by_term[j], 0) for j in own]
            scores[side_name(number)] = total([self._sql.number(side.intercept[0]), *parts])
            start = own.stop
        return scores

    def _look_up(self, position: int, locators: Sequence[Locator], k: int | str) -> str:
        """Interpolate along each locator in turn. A next entry always exists: `unseen` is last."""
        shape = self._terms[position].values.shape
        strides = [prod(shape[side + 1 :]) for side in range(len(locators))]
        cell = " + ".join(
            _entry(locator) + (f" * {stride}" if stride > 1 else "")
            for locator, stride in zip(locators, strides, strict=True)
        )
        cell += f" + {k}" if k else ""

        def along(side: int, shift: int) -> str:
            if side == len(locators):
                at = f"{cell} + {shift}" if shift else cell
                return self._sql.element(self._term(position), at)
            here, fraction = along(side + 1, shift), _fraction(locators[side])
            if not locators[side].interpolates:
                return here
            there = along(side + 1, shift + strides[side])
            return f"({here} * (1 - {fraction}) + {there} * {fraction})"

        return along(0, 0)

    def _knots(self, locator: Locator) -> str:
        return f"{self._prefix}knots_{locator.number}"

    def _term(self, position: int) -> str:
        return f"{self._prefix}term_{position + 1}"


def total(parts: Sequence[str]) -> str:
    if len(parts) <= _MOST_SUMMED:
        return "\n    + ".join(parts)
    starts = range(0, len(parts), _MOST_SUMMED)
    return total([f"({total(parts[start : start + _MOST_SUMMED])})" for start in starts])


def side_name(number: int) -> str:
    return f"side_{number + 1}"


def _value(feature: int) -> str:
    return f"value_{feature + 1}"


def _entry(locator: Locator) -> str:
    return f"entry_{locator.number}"


def _fraction(locator: Locator) -> str:
    return f"fraction_{locator.number}"
