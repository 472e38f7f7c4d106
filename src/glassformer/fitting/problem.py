"""From what a user passes to the problem that a method solves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.data.grid.rows import Labelled, compare_indexes, name_of
from glassformer.data.grid.sample import Sample, Target
from glassformer.data.schema.schema import Roles, Schema, infer_schema
from glassformer.data.schema.targets import read_labels, read_weights, role_numbers
from glassformer.families.base import Family
from glassformer.families.classification import classification_family
from glassformer.fitting.cap import capped, excess_note
from glassformer.fitting.constraints import names_in_pairs, read_structure
from glassformer.fitting.design import with_design
from glassformer.fitting.estimable import require_estimable
from glassformer.fitting.far_values import with_ends_drawn_in, without_strays
from glassformer.fitting.link_choice import gain_of_log, with_log_link
from glassformer.fitting.outliers import winsorised
from glassformer.fitting.pilot import damped, piloted
from glassformer.fitting.serial import with_spells
from glassformer.gam.structure import Structure
from glassformer.model.history import Step, step

TargetReader = Callable[[Frame, Any, Any, Roles], tuple[Labelled, Family]]
"""From X, y, the weights and the roles to the rows that count, and their family."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Recipe:
    """What an estimator's arguments ask of a fit, whatever its method."""

    read_target: TargetReader
    roles: Roles
    columns: Mapping[str, Any]
    """The arguments that say what columns are, for `infer_schema`."""
    constraints: Mapping[str, Any]
    """The arguments that lay down the tables' form, for `read_structure`."""
    design: Mapping[str, Any]
    """The arguments that give features a role, for `with_design`."""
    bands: Literal["auto"] | bool
    rng: np.random.Generator
    keeps_remainder: bool = True
    validation_folds: int | None = None
    intervals: bool = False
    wants_log: bool | None = False
    """Whether the link is the log. None leaves it to the rows."""
    cap: float | None = None


@dataclass(frozen=True, eq=False)
class Problem:
    schema: Schema
    family: Family
    sample: Sample
    structure: Structure
    as_given: Target
    """The sample's target before any cap, or winsorising of outliers. It has all the rows."""
    is_weighted: bool = False
    history: tuple[Step, ...] = ()

    @property
    def actual(self) -> Sample:
        """The rows that totals, measures and intervals answer to."""
        return replace(self.sample, target=self.as_given)

    def on(self, rows: np.ndarray) -> "Problem":
        return replace(self, sample=self.sample.take(rows))


def read_problem(X: Any, y: Any, sample_weight: Any, recipe: Recipe) -> Problem:
    compare_indexes(X, y, sample_weight)
    frame = as_frame(X)
    if frame.index is None:  # so that rows keep their numbers when some are dropped
        frame = replace(frame, index=pd.RangeIndex(frame.n_rows))
    rows, family = recipe.read_target(frame, y, sample_weight, recipe.roles)
    schema, values = read_features(rows.frame, recipe, family)
    given = rows.sample(schema.features, values, recipe.roles, recipe.columns.get("century"))
    fit = step(
        "fit", given, note=None if recipe.cap is None else excess_note(given.target, recipe.cap)
    )
    if family.has_known_dispersion:
        given, row_names = with_ends_drawn_in(given), rows.frame.index
    else:
        given, row_names = without_strays(given, rows.frame.index)
    if recipe.wants_log:
        family = with_log_link(family, given.target)
    # Fixed and random effects are those of a GLM or a mixed model, on the target as it is.
    is_study = any(feature.role in ("fixed", "random") for feature in schema.features)
    sample = capped(given, recipe.cap)
    sample = with_spells(sample if is_study else winsorised(sample, family, row_names))
    require_estimable(sample, family, schema.roles.strata)
    if family.has_fitted_parameters:
        family, sample = piloted(family, sample)
    structure = read_structure(schema, sample, family, **recipe.constraints)
    if recipe.wants_log is None and gain_of_log(family, sample, structure):
        family = with_log_link(family, sample.target)
        if family.has_fitted_parameters:
            family, sample = piloted(family, sample)
    sample = sample if is_study else damped(family, sample)
    family = family.suited_to(sample, has_random_terms=bool(structure.random))
    is_weighted = bool(np.ptp(read_weights(sample_weight, frame.n_rows)))
    return Problem(schema, family, sample, structure, given.target, is_weighted, (fit,))


def read_features(frame: Frame, recipe: Recipe, family: Family | None) -> tuple[Schema, np.ndarray]:
    """The family matters only where a row sums trials."""
    design, paired = recipe.design, names_in_pairs(recipe.constraints["pairs"])
    named = {"capped": paired, "fixed": design["fixed"], "random": design["random"]}
    named["extrapolated"] = recipe.constraints["extrapolate"]
    named["trials"] = family and family.trials(_exposure(frame, recipe.roles))
    schema, values = infer_schema(frame, roles=recipe.roles, **named, **recipe.columns)
    return with_design(schema, values, shape=recipe.constraints["shape"], **design), values


def read_for_family(
    family: Family, frame: Frame, y: Any, sample_weight: Any, roles: Roles
) -> tuple[Labelled, Family]:
    """The reader for a family that is known beforehand."""
    rows = Labelled.of(frame, family.read(y, frame.n_rows), sample_weight, roles)
    name = "it" if (own := name_of(y)) is None else quote(own)
    family.check_totals(rows.y, name, _exposure(rows.frame, roles), roles.exposure)
    return rows, family


def _exposure(frame: Frame, roles: Roles) -> np.ndarray | None:
    return None if roles.exposure is None else role_numbers(frame, roles.exposure)


def read_classes(
    frame: Frame, y: Any, sample_weight: Any, roles: Roles, declared: Sequence[Any] = ()
) -> tuple[Labelled, Family]:
    """The reader for classes, whose family follows from the labels that have any weight."""
    labels, codes = read_labels(y, frame.n_rows, declared)
    rows = Labelled.of(frame, codes, sample_weight, roles)
    present, codes = np.unique(rows.y, return_inverse=True)
    classes = labels[present]
    if len(classes) < 2:
        raise InputError(
            f"The target has only one class, {quote(classes.tolist()[0])}, and a classifier "
            "needs at least two."
        )
    if len(classes) > 2 and roles.offset is not None:
        raise InputError(f"An `offset` needs two classes, and the target has {len(classes)}.")
    return replace(rows, y=codes), classification_family(classes)
