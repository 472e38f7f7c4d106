"""The whole graph: columns, then the score, then the output columns."""

from functools import partial

import numpy as np
import onnx
from onnx import helper

from glassformer.export.onnx.columns import Columns, input_names, legal_name
from glassformer.export.onnx.graph import Graph, Value
from glassformer.export.onnx.network import cells_per_row, remainder_score
from glassformer.export.onnx.tables import tables_score
from glassformer.export.outputs import output_names
from glassformer.families.regression import LARGEST_LOG_MEAN
from glassformer.model.model import AdditiveModel, Estimate

_OPSETS, _IR_VERSION = {"": 18, "ai.onnx.ml": 3}, 9
_CHUNK_CELLS = 250_000  # in a chunk's largest tensor, so that memory hardly grows with the batch


def whole_model(model: AdditiveModel) -> onnx.ModelProto:
    outputs = [legal_name(name) for name in output_names(model.classes)]
    inputs = input_names(model.schema, outputs)
    graph = Graph({*inputs.values(), *outputs})
    columns, roles = Columns(graph, model.schema, inputs), model.schema.roles
    values = graph.op("Concat", *map(columns.feature, model.schema.features), axis=1)
    score = graph.in_chunks(partial(_score, model.estimate), values, _chunk_rows(model.estimate))
    if roles.offset is not None:
        score += columns.number(roles.offset)
    if model.classes is not None:
        _write_classes(score, model.classes, outputs)
    else:
        mean = _exp(score) if model.family.link == "log" else score
        if roles.exposure is not None:
            exposure = columns.number(roles.exposure)
            mean *= exposure.op("Less", 0.0).where(np.nan, exposure)
        graph.output(outputs[0], mean.take(0, 1), np.float64, ["rows"])
    return helper.make_model(
        graph.proto("glassformer"),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="glassformer",
    )


def _score(estimate: Estimate, values: Value) -> Value:
    score = tables_score(estimate.tables, values)
    remainder = estimate.remainder
    return score if remainder is None else score + remainder_score(remainder, values)


def _chunk_rows(estimate: Estimate) -> int:
    cells = len(estimate.tables.terms) * len(estimate.tables.intercept)
    if estimate.remainder is not None:
        cells = max(cells, cells_per_row(estimate.remainder))
    return max(_CHUNK_CELLS // cells, 1)


def _exp(score: Value) -> Value:
    largest = float(LARGEST_LOG_MEAN)
    return score.op("Greater", largest).where(largest, score).op("Exp")


def _write_classes(score: Value, classes: np.ndarray, names: list[str]) -> None:
    graph, labels = score.graph, np.array(classes.tolist())
    if labels.dtype.kind not in "biuf" or classes.dtype.kind in "Mm":
        labels = np.array([str(label) for label in classes], dtype=object)
    probabilities = (score * [0.0, 1.0] if len(classes) == 2 else score).op("Softmax")
    most_probable = probabilities.op("ArgMax", axis=1, keepdims=0)
    graph.output(names[0], graph.op("Gather", labels, most_probable), labels.dtype, ["rows"])
    for position, name in enumerate(names[1:]):
        graph.output(name, probabilities.take(position, 1), np.float64, ["rows"])
