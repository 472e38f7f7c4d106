"""The whole graph: columns, then the score, then the output columns."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import onnx
from onnx import helper

from glassformer.data.schema.schema import Schema
from glassformer.export.onnx.columns import Columns, input_names, legal_name
from glassformer.export.onnx.graph import Graph, Value
from glassformer.export.onnx.link import compute, follow, likeliest
from glassformer.export.onnx.tables import tables_score
from glassformer.export.tables_only import side_tables
from glassformer.families.formulas import EXPOSURE, PREDICTION, SCORE, Leaf, SideScore
from glassformer.families.outputs import Likeliest, Output, Predicted
from glassformer.model.model import AdditiveModel

_OPSETS, _IR_VERSION = {"": 20, "ai.onnx.ml": 3}, 9
_CHUNK_CELLS = 250_000  # in a chunk's largest tensor, so that memory hardly grows with the batch


def whole_model(model: AdditiveModel, outputs: Sequence[Output]) -> onnx.ModelProto:
    named = {legal_name(output.name): output for output in outputs}
    inputs = input_names(model.schema, named)
    graph = Graph({*inputs.values(), *named})
    prediction, known = _predict(model, outputs, graph, Columns(graph, model.schema, inputs))
    is_refused = (known[SCORE] + known[EXPOSURE]).op("IsNaN")
    for name, output in named.items():
        if isinstance(output, Likeliest):
            graph.output(name, *likeliest(output.labels, prediction, is_refused), ["rows"])
            continue
        if isinstance(output, Predicted):
            value = prediction.take(output.column, 1) * known[EXPOSURE]
        else:
            value = is_refused.where(np.nan, compute(output.formula, known))
        graph.output(name, value, np.float64, ["rows"])
    return as_model(graph)


def as_model(graph: Graph) -> onnx.ModelProto:
    return helper.make_model(
        graph.proto("glassformer"),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="glassformer",
    )


def _predict(
    model: AdditiveModel, outputs: Sequence[Output], graph: Graph, columns: Columns
) -> tuple[Value, dict[Leaf, Value]]:
    """The link's inverse, and the (rows,) value of all that a formula may name."""
    roles, most_rows = model.schema.roles, chunk_rows(model)
    values = graph.op("Concat", *map(columns.feature, model.schema.features), axis=1)
    score = graph.in_chunks(partial(_score, model), values, most_rows)
    if roles.offset is not None:
        score += finite(columns.number(roles.offset))
    for is_in_doubt in columns.doubts:
        score = is_in_doubt.where(np.nan, score)
    exposure = exposure_of(graph, columns, model.schema)
    prediction = score
    for step in model.family.link.inverse:
        prediction = follow(step, prediction)
    known: dict[Leaf, Value] = {
        SideScore(side): graph.in_chunks(partial(tables_score, side), values, most_rows).take(0, 1)
        for side in side_tables(outputs)
    }
    known |= {SCORE: score.take(0, 1), PREDICTION: prediction.take(0, 1), EXPOSURE: exposure}
    return prediction, known


def exposure_of(graph: Graph, columns: Columns, schema: Schema) -> Value:
    if schema.roles.exposure is None:
        return graph.constant(1.0)
    exposure = finite(columns.number(schema.roles.exposure)).take(0, 1)
    return exposure.op("Less", 0.0).where(np.nan, exposure)


def finite(value: Value) -> Value:
    return value.op("IsInf").where(np.nan, value)


def _score(model: AdditiveModel, values: Value) -> Value:
    score = tables_score(model.tables, values)
    if model.remainder is None:
        return score
    from glassformer.export.onnx.network import remainder_score

    return score + remainder_score(model.remainder, values)


def chunk_rows(model: AdditiveModel) -> int:
    cells = len(model.tables.by_term) * len(model.tables.intercept)
    if model.remainder is not None:
        from glassformer.export.onnx.network import cells_per_row

        cells = max(cells, cells_per_row(model.remainder))
    return max(_CHUNK_CELLS // cells, 1)
