"""Fixed and random effects, which `simplify` carries over as they are."""

from dataclasses import replace

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.grid.sample import Sample
from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Main
from glassformer.model.terms import Term


def held_mains(model: AdditiveModel) -> set[int]:
    return {j for j, x in enumerate(model.schema.features) if x.role in ("fixed", "random")}


def with_held_in_steps(model: AdditiveModel, sample: Sample, max_bands: int) -> AdditiveModel:
    """A fixed number of a few values, such as a flag or a dose, gets a step for each."""
    held, mains = held_mains(model), list(model.tables.mains)
    for term in model.terms[len(mains) :]:
        if held & set(term.positions):
            raise InputError(
                f"The pair {quote(term.name)} has a fixed column, whose effect a refit would "
                "move. Fit again without that pair."
            )
    for j in held:
        if len(mains[j].axis.knots) and not mains[j].axis.steps:
            _require_few_values(model.terms[j], sample.values[:, j], max_bands)
            mains[j] = Main(replace(mains[j].axis, steps=True), mains[j].values)
    features = tuple(replace(feature, is_line=False) for feature in model.schema.features)
    tables = replace(model.tables, mains=tuple(mains))
    return replace(model, schema=replace(model.schema, features=features), tables=tables)


def _require_few_values(term: Term, column: np.ndarray, max_bands: int) -> None:
    axis = term.table.axes[0]
    is_listed = np.isnan(column) | np.isin(column, [*axis.knots, *axis.special])
    if len(axis.knots) > max_bands or not is_listed.all():
        raise InputError(
            f"{quote(term.name)} is fixed, and {max_bands} bands cannot hold its line unchanged. "
            "Fit again without it in `fixed`, or with its bands as a fixed column of levels."
        )
