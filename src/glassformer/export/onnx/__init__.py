"""A whole model as an ONNX graph, from raw columns to the output columns."""

import os
from importlib.util import find_spec

from glassformer.additive.model import AdditiveModel
from glassformer.errors import InputError
from glassformer.storage.atomic import replacing


def write_onnx(model: AdditiveModel, path: str | os.PathLike[str]) -> None:
    if find_spec("onnx") is None:
        raise InputError('Writing ONNX needs the onnx package: pip install "glassformer[onnx]".')
    from glassformer.export.onnx.whole import whole_model

    with replacing(path) as temporary:
        temporary.write_bytes(whole_model(model).SerializeToString())
