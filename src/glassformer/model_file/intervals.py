"""Prediction intervals as arrays, and back."""

from collections.abc import Sequence

import numpy as np

from glassformer.data.schema.feature import Feature
from glassformer.families.base import Family
from glassformer.model.intervals import Intervals
from glassformer.model_file.tables import require_shape, restore_tables, tables_state
from glassformer.storage.archive import Arrays, nest, unnest


def intervals_state(intervals: Intervals | None) -> Arrays:
    if intervals is None:
        return {}
    arrays = nest("spread", tables_state(intervals.spread))
    if intervals.trend_errors is not None:
        arrays |= nest("trend_errors", tables_state(intervals.trend_errors))
    return arrays | {
        "powers": np.array([intervals.rate_power, intervals.exposure_power]),
        "levels": intervals.levels,
        "edges": intervals.edges,
        "errors": intervals.errors,
        "n_rows": np.array(intervals.n_rows, dtype=np.int64),
    }


def restore_intervals(
    arrays: Arrays, features: Sequence[Feature], family: Family
) -> Intervals | None:
    if not arrays:
        return None
    levels, edges = (require_shape(arrays[x], (arrays[x].size,)) for x in ("levels", "edges"))
    if not len(levels) or (np.diff(levels) <= 0).any() or (np.diff(edges, prepend=0) <= 0).any():
        raise ValueError("its intervals' levels or zones do not rise")
    rate_power, exposure_power = require_shape(arrays["powers"], (2,)).tolist()
    beyond = unnest("trend_errors", arrays)
    return Intervals(
        restore_tables(unnest("spread", arrays), features, 1),
        rate_power,
        exposure_power,
        levels,
        edges,
        require_shape(arrays["errors"], (2, len(edges) + 1, len(levels))),
        int(require_shape(arrays["n_rows"], ())),
        family.valid_range[0] == 0,
        family.valid_range[1] == 1,
        restore_tables(beyond, features, 1) if beyond else None,
        family.has_negatives,
    )
