"""A whole model, or a card, as an ONNX graph, from raw columns to the output columns."""

import os
from collections.abc import Sequence

from glassformer.cards.scorer import Scorer
from glassformer.common.arguments import require_extra
from glassformer.export.calendar import require_known_clocks
from glassformer.export.far_knots import with_far_knots
from glassformer.families.outputs import Output
from glassformer.model.model import AdditiveModel
from glassformer.storage.atomic import replacing


def write_onnx(
    model: AdditiveModel, path: str | os.PathLike[str], outputs: Sequence[Output]
) -> None:
    require_known_clocks(model, "ONNX")
    require_extra("onnx", "onnx", "Writing ONNX")
    from glassformer.export.onnx.whole import whole_model

    with replacing(path) as temporary:
        temporary.write_bytes(whole_model(with_far_knots(model), outputs).SerializeToString())


def write_card_onnx(scorer: Scorer, path: str | os.PathLike[str]) -> None:
    require_known_clocks(scorer.model, "ONNX")
    require_extra("onnx", "onnx", "Writing ONNX")
    from glassformer.export.onnx.card import card_model

    with replacing(path) as temporary:
        temporary.write_bytes(card_model(scorer).SerializeToString())
