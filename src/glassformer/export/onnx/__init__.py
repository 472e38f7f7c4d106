"""A whole model as an ONNX graph, from raw columns to the output columns."""

import os

from glassformer.common.arguments import require_extra
from glassformer.model.model import AdditiveModel
from glassformer.storage.atomic import replacing


def write_onnx(model: AdditiveModel, path: str | os.PathLike[str]) -> None:
    require_extra("onnx", "onnx", "Writing ONNX")
    from glassformer.export.onnx.whole import whole_model

    with replacing(path) as temporary:
        temporary.write_bytes(whole_model(model).SerializeToString())
