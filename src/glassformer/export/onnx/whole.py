"""The whole graph: columns, then the score, then the output columns."""

from functools import partial
from typing import assert_never

import numpy as np
import onnx
from onnx import helper

from glassformer.export.onnx.columns import Columns, input_names, legal_name
from glassformer.export.onnx.graph import Graph, Value
from glassformer.export.onnx.network import cells_per_row, remainder_score
from glassformer.export.onnx.tables import tables_score
from glassformer.families.links import (
    LARGEST_LOG_MEAN,
    Differences,
    Exp,
    Logistic,
    Softmax,
    Spread,
    Step,
)
from glassformer.families.outputs import Output, Predicted
from glassformer.model.model import AdditiveModel

_OPSETS, _IR_VERSION = {"": 18, "ai.onnx.ml": 3}, 9
_CHUNK_CELLS = 250_000  # in a chunk's largest tensor, so that memory hardly grows with the batch


def whole_model(model: AdditiveModel) -> onnx.ModelProto:
    outputs = [legal_name(output.name) for output in model.family.outputs]
    inputs = input_names(model.schema, outputs)
    graph = Graph({*inputs.values(), *outputs})
    columns, roles = Columns(graph, model.schema, inputs), model.schema.roles
    values = graph.op("Concat", *map(columns.feature, model.schema.features), axis=1)
    score = graph.in_chunks(partial(_score, model), values, _chunk_rows(model))
    if roles.offset is not None:
        score += columns.number(roles.offset)
    for step in model.family.link.inverse:
        score = _follow(step, score)
    if roles.exposure is not None:
        exposure = columns.number(roles.exposure)
        score *= exposure.op("Less", 0.0).where(np.nan, exposure)
    for name, output in zip(outputs, model.family.outputs, strict=True):
        _write_output(name, output, score)
    return helper.make_model(
        graph.proto("glassformer"),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="glassformer",
    )


def _score(model: AdditiveModel, values: Value) -> Value:
    score = tables_score(model.tables, values)
    remainder = model.remainder
    return score if remainder is None else score + remainder_score(remainder, values)


def _chunk_rows(model: AdditiveModel) -> int:
    cells = len(model.tables.by_term) * len(model.tables.intercept)
    if model.remainder is not None:
        cells = max(cells, cells_per_row(model.remainder))
    return max(_CHUNK_CELLS // cells, 1)


def _follow(step: Step, columns: Value) -> Value:
    """One step of the link's inverse."""
    match step:
        case Exp():
            largest = float(LARGEST_LOG_MEAN)
            return columns.op("Greater", largest).where(largest, columns).op("Exp")
        case Spread():
            return columns * step.slopes + step.constants
        case Softmax():
            return columns.op("Softmax")
        case Logistic():
            # The runtime's own Sigmoid loses the digits of a small result.
            return (_follow(Exp(), columns.op("Neg")) + 1.0).op("Reciprocal")
        case Differences():
            return columns.op("Pad", [0, 1, 0, 0], 1.0) - columns.op("Pad", [0, 0, 0, 1], 0.0)
        case _:
            assert_never(step)


def _write_output(name: str, output: Output, prediction: Value) -> None:
    graph = prediction.graph
    if isinstance(output, Predicted):
        graph.output(name, prediction.take(output.column, 1), np.float64, ["rows"])
        return
    labels = np.array(output.labels.tolist())
    if labels.dtype.kind not in "biuf":
        labels = np.array([str(label) for label in output.labels], dtype=object)
    likeliest = prediction.op("ArgMax", axis=1, keepdims=0)
    graph.output(name, graph.op("Gather", labels, likeliest), labels.dtype, ["rows"])
