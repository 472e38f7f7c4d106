"""From what a user passes to the problem that a method solves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.data.frames.names import Name
from glassformer.data.frames.row_names import RowNames
from glassformer.data.grid.checksum import checksum_of, row_hashes
from glassformer.data.grid.rows import Labelled, compare_indexes, name_of
from glassformer.data.grid.sample import AMPLE_ROWS, Sample, Target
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
from glassformer.partitions.arrays import partitions_of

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
    family: Family | None = None
    """If it is known before the target is read."""
    why_whole: str = ""
    """Why the fit needs its rows in one place, if it does."""


@dataclass(frozen=True, eq=False)
class TrainingTable:
    """The rows that count, as they were read."""

    schema: Schema
    family: Family
    sample: Sample
    row_names: pd.Index | RowNames
    target_name: Name | None
    is_weighted: bool
    weight_name: Name | None
    hashes: np.ndarray

    def in_hash_order(self) -> "TrainingTable":
        """Past ample rows a fit draws samples, and those must not depend on how a file is sorted.

        The values are sorted in place. Rows in partitions have that order already.
        """
        if len(self.sample) <= AMPLE_ROWS or partitions_of(self.hashes):
            return self
        order = self.hashes.argsort()
        for column in self.sample.values.T:
            column[:] = column[order]
        sample = replace(self.sample, target=self.sample.target.take(order))
        names, hashes = self.row_names[order], self.hashes[order]
        return replace(self, sample=sample, row_names=names, hashes=hashes)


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
    target_name: Name | None = None
    weight_name: Name | None = None

    @property
    def actual(self) -> Sample:
        """The rows that totals, measures and intervals answer to."""
        return replace(self.sample, target=self.as_given)

    def on(self, rows: np.ndarray) -> "Problem":
        return replace(self, sample=self.sample.take(rows))


def read_problem(X: Any, y: Any, sample_weight: Any, recipe: Recipe) -> Problem:
    return pose_problem(read_table(X, y, sample_weight, recipe), recipe)


def read_table(X: Any, y: Any, sample_weight: Any, recipe: Recipe) -> TrainingTable:
    compare_indexes(X, y, sample_weight)
    frame = as_frame(X)
    if frame.index is None:  # so that rows keep their numbers when some are dropped
        frame = replace(frame, index=pd.RangeIndex(frame.n_rows))
    rows, family = recipe.read_target(frame, y, sample_weight, recipe.roles)
    schema, values = infer_schema(rows.frame, **schema_arguments(rows.frame, recipe, family))
    sample = rows.sample(schema.features, values, recipe.roles, recipe.columns.get("century"))
    is_weighted = bool(np.ptp(read_weights(sample_weight, frame.n_rows)))
    names = name_of(y), is_weighted, name_of(sample_weight) if is_weighted else None
    return TrainingTable(schema, family, sample, rows.frame.index, *names, row_hashes(sample))


def pose_problem(table: TrainingTable, recipe: Recipe) -> Problem:
    schema, values = _designed(table.schema, table.sample.values, recipe)
    family, given = table.family, replace(table.sample, features=schema.features, values=values)
    has_turned = any(feature.is_longitude for feature in schema.features)
    fit = step("fit", note=None if recipe.cap is None else excess_note(given.target, recipe.cap))
    checksum = checksum_of(row_hashes(given) if has_turned else table.hashes)
    fit = replace(fit, rows=len(given), checksum=checksum)
    if family.has_known_dispersion:
        given, row_names = with_ends_drawn_in(given), table.row_names
    else:
        given, row_names = without_strays(given, table.row_names)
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
    names = table.target_name, table.weight_name
    return Problem(
        schema, family, sample, structure, given.target, table.is_weighted, (fit,), *names
    )


def read_features(frame: Frame, recipe: Recipe) -> tuple[Schema, np.ndarray]:
    return _designed(*infer_schema(frame, **schema_arguments(frame, recipe, recipe.family)), recipe)


def schema_arguments(frame: Frame, recipe: Recipe, family: Family | None) -> dict[str, Any]:
    """For `infer_schema`. The family matters only where a row sums trials."""
    return {
        "roles": recipe.roles,
        "capped": names_in_pairs(recipe.constraints["pairs"]),
        "fixed": recipe.design["fixed"],
        "random": recipe.design["random"],
        "extrapolated": recipe.constraints["extrapolate"],
        "trials": family and family.trials(exposure_in(frame, recipe.roles)),
        **recipe.columns,
    }


def _designed(schema: Schema, values: np.ndarray, recipe: Recipe) -> tuple[Schema, np.ndarray]:
    return with_design(schema, values, shape=recipe.constraints["shape"], **recipe.design)


def read_for_family(
    family: Family, frame: Frame, y: Any, sample_weight: Any, roles: Roles
) -> tuple[Labelled, Family]:
    """The reader for a family that is known beforehand."""
    rows = Labelled.of(frame, family.read(y, frame.n_rows), sample_weight, roles)
    name = "it" if (own := name_of(y)) is None else quote(own)
    family.check_totals(rows.y, name, exposure_in(rows.frame, roles), roles.exposure)
    return rows, family


def exposure_in(frame: Frame, roles: Roles) -> np.ndarray | None:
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
