"""From the score to the output columns: the link's inverse, and the outputs' formulas."""

from collections.abc import Mapping
from typing import assert_never

import numpy as np

from glassformer.export.onnx.graph import Value
from glassformer.families.formulas import Formula, Leaf, Operation, translate
from glassformer.families.links import (
    LARGEST_LOG_MEAN,
    Differences,
    Exp,
    Logistic,
    Softmax,
    Spread,
    Step,
)

_OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "power": "Pow"}
_NO_CLASS: dict[str, list] = {"O": [""], "f": [np.nan], "i": [-(2**63)], "u": [2**64 - 1], "b": []}


def follow(step: Step, columns: Value) -> Value:
    """One step of the link's inverse."""
    match step:
        case Exp():
            largest = float(LARGEST_LOG_MEAN)
            return columns.op("Greater", largest).where(largest, columns).op("Exp")
        case Spread():
            return columns * np.array(step.slopes, float) + np.array(step.constants, float)
        case Softmax():
            return columns.op("Softmax")
        case Logistic():
            # The runtime's own Sigmoid loses the digits of a small result.
            return (follow(Exp(), columns.op("Neg")) + 1.0).op("Reciprocal")
        case Differences():
            return columns.op("Pad", [0, 1, 0, 0], 1.0) - columns.op("Pad", [0, 0, 0, 1], 0.0)
        case _:
            assert_never(step)


def compute(formula: Formula, known: Mapping[Leaf, Value]) -> Value:
    """`known` holds the value of every leaf that is not a number."""
    graph = next(iter(known.values())).graph
    return translate(formula, lambda x: known[x] if x in known else graph.constant(x), _apply)


def _apply(operation: Operation, operands: list[Value]) -> Value:
    first, *others = operands
    if operation == "exp":
        return follow(Exp(), first)
    return first.op(_OPERATORS.get(operation, operation.title()), *others)


def likeliest(labels: np.ndarray, prediction: Value, is_refused: Value) -> tuple[Value, np.dtype]:
    """The label of each row's largest column, and its type.

    A refused row gets a label that is no class. A boolean has none, so the run stops there.
    """
    typed = np.array(labels.tolist())
    if typed.dtype.kind not in "biuf":
        typed = np.array([str(label) for label in labels], dtype=object)
    none = np.array(_NO_CLASS[typed.dtype.kind], typed.dtype)
    largest = is_refused.where(len(typed), prediction.op("ArgMax", axis=1, keepdims=0))
    return prediction.graph.op("Gather", np.append(typed, none), largest), typed.dtype
