"""Arithmetic on a row's score, held as data, so that NumPy and every export follow one definition.

For example:

    survival = exp(-cumulative_hazard * exp(SCORE))
    lower = maximum(PREDICTION - width * exp(score_of(tables)), 0)
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar

import numpy as np

from glassformer.families.links import Exp

Operation = Literal["+", "-", "*", "/", "power", "max", "min", "exp", "log", "floor", "ceil"]

_Result = TypeVar("_Result")


class SideTables(Protocol):
    """Tables with one score, over the model's own features, that are no part of its score."""

    def score(self, values: np.ndarray) -> np.ndarray: ...


class Formula:
    """One number a row. Combine it with numbers and other formulas by + - * / and **."""

    __array_ufunc__ = None  # so that a NumPy number on the left leaves the work to this class

    def __add__(self, other: "Operand") -> "Formula":
        return _apply("+", self, other)

    def __sub__(self, other: "Operand") -> "Formula":
        return _apply("-", self, other)

    def __rsub__(self, other: float) -> "Formula":
        return _apply("-", other, self)

    def __mul__(self, other: "Operand") -> "Formula":
        return _apply("*", self, other)

    def __truediv__(self, other: "Operand") -> "Formula":
        return _apply("/", self, other)

    def __rtruediv__(self, other: float) -> "Formula":
        return _apply("/", other, self)

    def __pow__(self, power: float) -> "Formula":
        return _apply("power", self, power)

    def __neg__(self) -> "Formula":
        return self * -1

    __radd__, __rmul__ = __add__, __mul__


Operand = Formula | float


@dataclass(frozen=True)
class Given(Formula):
    """Something that is known of each row, by its name."""

    name: Literal["score", "prediction", "exposure", "seconds"]


@dataclass(frozen=True)
class SideScore(Formula):
    tables: SideTables


@dataclass(frozen=True)
class _Applied(Formula):
    operation: Operation
    operands: tuple[Operand, ...]


Leaf = Given | SideScore | float

SCORE = Given("score")
"""The first score, offset included."""
PREDICTION = Given("prediction")
"""The first column of the link's inverse: a rate, if the model has an exposure."""
EXPOSURE = Given("exposure")
"""It is 1 if the model has none."""

IN_NUMPY: Mapping[Operation, Callable[..., np.ndarray]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "power": np.power,
    "max": np.maximum,
    "min": np.minimum,
    "exp": Exp(),
    "log": np.log,
    "floor": np.floor,
    "ceil": np.ceil,
}


def score_of(tables: SideTables) -> Formula:
    return SideScore(tables)


def exp(x: Formula) -> Formula:
    """Capped, as the link's step is."""
    return _apply("exp", x)


def log(x: Formula) -> Formula:
    return _apply("log", x)


def floor(x: Formula) -> Formula:
    return _apply("floor", x)


def ceil(x: Formula) -> Formula:
    return _apply("ceil", x)


def maximum(x: Formula, other: Operand) -> Formula:
    return x if other == -np.inf else _apply("max", x, other)


def minimum(x: Formula, other: Operand) -> Formula:
    return x if other == np.inf else _apply("min", x, other)


def translate(
    formula: Operand,
    leaf: Callable[[Leaf], _Result],
    apply: Callable[[Operation, list[_Result]], _Result],
) -> _Result:
    """The formula in other terms, from the inside out."""
    if isinstance(formula, _Applied):
        return apply(formula.operation, [translate(x, leaf, apply) for x in formula.operands])
    assert isinstance(formula, Leaf)
    return leaf(formula)


def tables_in(formula: Operand) -> Iterator[SideTables]:
    if isinstance(formula, SideScore):
        yield formula.tables
    elif isinstance(formula, _Applied):
        for operand in formula.operands:
            yield from tables_in(operand)


def _apply(operation: Operation, *operands: Operand) -> Formula:
    numbers = [x for x in operands if not isinstance(x, Formula)]
    if not np.isfinite(numbers).all():
        raise ValueError(f"a formula's numbers must be finite, not {numbers}")
    return _Applied(operation, tuple(x if isinstance(x, Formula) else float(x) for x in operands))
