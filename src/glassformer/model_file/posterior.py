"""The joint posterior as arrays, and back. Its large parts are 32-bit numbers."""

import numpy as np

from glassformer.families.base import Family
from glassformer.model.posterior import JointPosterior, posterior_on
from glassformer.model.tables import Tables
from glassformer.model_file.tables import require_shape
from glassformer.storage.archive import Arrays


def posterior_state(posterior: JointPosterior | None) -> Arrays:
    if posterior is None:
        return {}
    arrays = {
        "root": posterior.root[np.tril_indices_from(posterior.root)].astype(np.float32),
        "intercept": posterior.shifts.intercept,
        "thresholds": posterior.thresholds,
        "unit": np.array(posterior.unit),
        "residual_df": np.array(posterior.residual_df),
    }
    parts = posterior.directions.by_term, posterior.spread.by_term, posterior.shifts.by_term
    for j, (directions, spread, shift) in enumerate(zip(*parts, strict=True)):
        arrays[f"errors/{j}"] = np.hstack([spread.flat, directions.flat]).astype(np.float32)
        arrays[f"shifts/{j}"] = shift.flat
    return arrays


def restore_posterior(arrays: Arrays, tables: Tables, family: Family) -> JointPosterior | None:
    if not arrays:
        return None
    errors, shifts = [], []
    for j, table in enumerate(tables.by_term):
        own = arrays[f"errors/{j}"].astype(float)
        errors.append(require_shape(own, (len(table.flat), max(own.shape[-1], 2))))
        shifts.append(require_shape(arrays[f"shifts/{j}"], table.flat.shape))
    n_thresholds = len(getattr(family, "thresholds", ()))
    n_columns = 1 + sum(each.shape[1] - 1 for each in errors)
    size = n_columns * max(family.n_scores - 1, 1) + n_thresholds
    packed = require_shape(arrays["root"].astype(float), (size * (size + 1) // 2,))
    root = np.zeros((size, size))
    root[np.tril_indices(size)] = packed
    shapes = {"intercept": (family.n_scores,), "thresholds": (n_thresholds,)}
    others = {name: require_shape(arrays[name], shape) for name, shape in shapes.items()}
    others |= {name: require_shape(arrays[name], ()) for name in ("unit", "residual_df")}
    if min(others["unit"], others["residual_df"]) <= 0:
        raise ValueError("its posterior's unit or degrees of freedom are not above zero")
    directions, spreads = [x[:, 1:] for x in errors], [x[:, :1] for x in errors]
    return posterior_on(tables, directions, spreads, shifts, root=root, **others)
