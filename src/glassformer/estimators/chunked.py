"""`evaluate` for a table in chunks. Of each row it keeps the score, and never the features."""

from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.frames import evaluation
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.names import Name
from glassformer.data.schema.context import with_context
from glassformer.estimators.base import AdditiveEstimator
from glassformer.families.base import ScoredRows


def evaluate_chunks(
    estimator: AdditiveEstimator, chunks: Chunks, y: Any, sample_weight: Any, by: Name | None
) -> pd.DataFrame:
    model, owner = estimator._fitted, type(estimator).__name__
    schema, roles = model.schema, model.schema.roles.at_predict
    chunks = chunks.changed(lambda chunk: schema.align(chunk, owner))
    frame = chunks.gather(name for name in (*roles.given().values(), by) if name is not None)
    rows = estimator._with_target(frame, y, sample_weight)
    target = rows.target(roles)
    scores = with_context(chunks.at(rows.frame.index), schema).results(
        lambda chunk: model.score(schema.apply(chunk, owner))
    )
    score = np.concatenate(list(scores)) + target.offset[:, None]
    return evaluation(rows.frame, ScoredRows(model.family, target, score), by)
