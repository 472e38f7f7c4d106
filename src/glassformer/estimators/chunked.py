"""`evaluate` for a table in chunks. Of each row it keeps the score, and never the features."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.data.chunks import Chunks
from glassformer.data.names import Name
from glassformer.data.targets import role_groups
from glassformer.data.witnesses import with_witnesses
from glassformer.estimators.base import AdditiveEstimator
from glassformer.estimators.inputs import Labelled
from glassformer.present.frames import evaluation_of


def evaluate_chunks(
    estimator: AdditiveEstimator, chunks: Chunks, y: Any, sample_weight: Any, by: Name | None
) -> pd.DataFrame:
    model, owner = estimator._fitted, type(estimator).__name__
    schema, roles = model.schema, replace(model.schema.roles, groups=None, time=None)
    chunks = chunks.changed(lambda chunk: schema.align(chunk, owner))
    table = chunks.gather(name for name in (*roles.given().values(), by) if name is not None)
    rows = Labelled.of(table, estimator._read_known_target(y, table.n_rows), sample_weight, roles)
    model.family.check_target(rows.target)
    sample = rows.sample((), np.empty((rows.table.n_rows, 0)), roles)
    scores = with_witnesses(chunks.at(rows.table.index), schema).results(
        lambda chunk: model.score(schema.apply(chunk, owner), np.zeros(chunk.n_rows))
    )
    score = np.concatenate(list(scores)) + sample.offset[:, None]
    groups = None if by is None else role_groups(rows.table, by)
    return evaluation_of(score, model, sample, groups, by)
