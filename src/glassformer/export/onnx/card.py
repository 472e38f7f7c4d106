"""A card's graph. It holds the printed figures, and takes them in the order that `score` does."""

import operator
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import onnx

from glassformer.cards.scorer import Scorer
from glassformer.export.onnx.columns import Columns, input_names
from glassformer.export.onnx.graph import Graph, Value
from glassformer.export.onnx.tables import term_values
from glassformer.export.onnx.whole import as_model, chunk_rows, exposure_of, finite
from glassformer.model.tables import Tables


def card_model(scorer: Scorer) -> onnx.ModelProto:
    """Points are floats too, so that a row which `score` would refuse can be NaN."""
    printed, schema = scorer.printed, scorer.schema
    if printed.scale is not None:  # points are those of one trial, however many a row has
        schema = replace(schema, roles=replace(schema.roles, exposure=None))
    inputs = input_names(schema, [printed.result])
    graph = Graph({*inputs.values(), printed.result})
    columns = Columns(graph, schema, inputs)
    values = graph.op("Concat", *map(columns.feature, schema.features), axis=1)
    figures = graph.in_chunks(partial(_figures, scorer.figures), values, chunk_rows(scorer.model))
    if printed.base_rate is None:
        result = figures.op("ReduceSum", [1], keepdims=0)
    else:
        base = graph.constant(float(printed.base_rate))
        if schema.roles.offset is not None:
            base *= finite(columns.number(schema.roles.offset)).take(0, 1).op("Exp")
        relativities = (figures.take(j, 1) for j in range(len(scorer.binnings)))
        result = reduce(operator.mul, relativities, base) * exposure_of(graph, columns, schema)
    for is_in_doubt in columns.doubts:
        result = is_in_doubt.take(0, 1).where(np.nan, result)
    graph.output(printed.result, result, np.float64, ["rows"])
    return as_model(graph)


def _figures(tables: Tables, values: Value) -> Value:
    return term_values(tables, values).take(0, 2)
