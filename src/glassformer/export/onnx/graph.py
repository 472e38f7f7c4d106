"""Building an ONNX graph by writing arithmetic."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from glassformer.common.errors import InputError

_MOST_BYTES = 1_900_000_000  # one protocol buffer holds 2 GiB


def element_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a graph. The other operand may be an array or a number, of the same type."""

    graph: "Graph"
    name: str

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.op(kind, self, *others, **attributes)

    def cast(self, dtype: Any) -> "Value":
        return self.op("Cast", to=element_type(dtype))

    def take(self, index: Any, axis: int) -> "Value":
        return self.op("Gather", index, axis=axis)

    def reshape(self, *shape: int) -> "Value":
        """0 keeps a dimension's size."""
        return self.op("Reshape", shape)

    def unsqueeze(self, axis: int) -> "Value":
        return self.op("Unsqueeze", [axis])

    def transpose(self, *order: int) -> "Value":
        return self.op("Transpose", perm=order)

    def where(self, if_true: Any, if_false: Any) -> "Value":
        return self.op("Where", if_true, if_false)

    def __add__(self, other: Any) -> "Value":
        return self.op("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.op("Div", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.op("MatMul", other)


class Graph:
    """Its own tensors are numbered, apart from the `reserved` names of inputs and outputs."""

    def __init__(self, reserved: Collection[str]) -> None:
        self._names = (name for k in count() if (name := f"t{k}") not in reserved)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._n_bytes = 0

    def input(self, name: str, dtype: Any, shape: Sequence[Any], note: str = "") -> Value:
        self._inputs.append(helper.make_tensor_value_info(name, element_type(dtype), shape, note))
        return Value(self, name)

    def output(self, name: str, value: Value, dtype: Any, shape: Sequence[Any]) -> None:
        self._nodes.append(helper.make_node("Identity", [value.name], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, element_type(dtype), shape))

    def op(self, kind: str, *operands: Any, **attributes: Any) -> Value:
        inputs = [(x if isinstance(x, Value) else self.constant(x)).name for x in operands]
        result = Value(self, next(self._names))
        self._nodes.append(helper.make_node(kind, inputs, [result.name], **attributes))
        return result

    def constant(self, array: Any) -> Value:
        array, name = np.asarray(array), next(self._names)
        self._n_bytes += array.nbytes
        if self._n_bytes > _MOST_BYTES:
            raise InputError("The model is too large for an ONNX file, which holds 2 GB.")
        self._constants.append(numpy_helper.from_array(array, name))
        return Value(self, name)

    def in_chunks(self, compute: Callable[[Value], Value], rows: Value, most_rows: int) -> Value:
        """`compute`, from one float64 matrix to another, on equal chunks of rows in turn."""
        body = Graph(())
        body._names = self._names
        result = compute(body.input(next(self._names), np.float64, [None, None]))
        body.output(next(self._names), result, np.float64, [None, None])

        n_rows = rows.op("Shape", end=1)
        last = n_rows.op("Max", 1) - 1
        n_chunks = last / most_rows + 1
        size = last / n_chunks + 1
        padded = rows.op("Pad", self.op("Concat", [0, 0], n_chunks * size - n_rows, [0], axis=0))
        chunks = padded.op("Reshape", self.op("Concat", n_chunks, size, [-1], axis=0))
        results = chunks.op("Scan", body=body.proto("chunk"), num_scan_inputs=1)
        return results.op("Flatten", axis=2).op("Slice", [0], n_rows)

    def proto(self, name: str) -> onnx.GraphProto:
        """Less what no output needs, of which a runtime would warn."""
        needed, nodes = {output.name for output in self._outputs}, []
        for node in reversed(self._nodes):
            if node.output[0] in needed:
                needed.update(node.input)
                nodes.append(node)
        constants = [constant for constant in self._constants if constant.name in needed]
        return helper.make_graph(nodes[::-1], name, self._inputs, self._outputs, constants)
