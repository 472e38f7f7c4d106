"""Distilling a model, remainder included, into tables alone, under the family's own loss."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.map_axes import surface_name
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.feature import Feature
from glassformer.families.base import Family, ScoredRows
from glassformer.families.empirical import EmpiricalObjective
from glassformer.gam.mains import ROUGHLY, start_mains, with_pairs_of
from glassformer.gam.structure import Structure
from glassformer.gam.tables import as_tables
from glassformer.methods.draft import Fold
from glassformer.model.edits import reached, set_values
from glassformer.model.model import AdditiveModel, Distillation
from glassformer.model.tables import Tables

_SWEEPS = 2


def imitate(
    tables: Tables, family: Family, sample: Sample, teacher: np.ndarray, fixed: Collection[int]
) -> Tables:
    """Fit smooth corrections to the tables, so that what these rows do not reach is kept.

    The teacher is a (rows, scores) score, offset aside. The caller settles the intercept.
    """
    fixed = {*fixed, *_laid_down(tables, sample.features)}
    free = [j for j in range(len(tables.mains)) if j not in fixed]
    if not free:
        return tables
    imitator, y = family.imitator(teacher + sample.base)
    target, settled = (
        replace(sample.target, value=y, groups=None, spells=None),
        tables.score(sample.values),
    )
    objective = EmpiricalObjective.of(imitator, replace(sample, target=target, settled=settled))
    rows = bin_rows(sample.values, [main.axis for main in tables.mains])
    pairs = {j: pair for j, pair in enumerate(tables.pairs, len(tables.mains)) if j not in fixed}
    surfaces = {
        j: pair.features
        for j, pair in enumerate(tables.pairs, len(tables.mains))
        if surface_name([sample.features[k] for k in pair.features])
    }
    gam = start_mains(rows, objective, Structure(spatial=tuple(surfaces.values())))
    gam = gam.among([*free, *(j for j in surfaces if j not in fixed)]).solved().learnt(ROUGHLY)
    change = as_tables(with_pairs_of(gam, list(pairs.values())).learnt(ROUGHLY, sweeps=_SWEEPS))
    steps = [change.mains[j].values for j in free] + [pair.values for pair in change.pairs]
    for j, step in zip([*free, *pairs], steps, strict=True):
        tables = tables.with_values(j, tables.by_term[j].values + step)
    return tables.shifted(change.intercept)


def _laid_down(tables: Tables, features: Sequence[Feature]) -> set[int]:
    """Fixed terms, random terms, lines and their pairs, of which no remainder holds anything."""
    mains = {j for j, x in enumerate(features) if x.is_line or x.role in ("fixed", "random")}
    pairs = enumerate(tables.pairs, len(tables.mains))
    return mains | {k for k, pair in pairs if mains.intersection(pair.features)}


def without_remainder(model: AdditiveModel, sample: Sample, whole: ScoredRows) -> AdditiveModel:
    """Monotone and edited terms stay. The validation scores go: they were the whole model's."""
    fixed, earlier = {*model.monotone, *(edit.position for edit in model.edits)}, model.profiles
    fixed |= _laid_down(model.tables, sample.features)
    tables = imitate(model.tables, model.family, sample, whole.score - sample.base, fixed)
    for position, (old, new) in enumerate(zip(model.terms, tables.by_term, strict=True)):
        if position not in fixed:
            # These rows may hold levels or gaps that the fit never saw. Those stay as they were.
            known = reached(old.table, old.profile)[..., None]
            model = set_values(model, position, np.where(known, new.values, old.values))
    profiles = (new.with_typical_of(old) for new, old in zip(model.profiles, earlier, strict=True))
    model = replace(model, profiles=tuple(profiles))
    return replace(model, remainder=None, remainder_share=0.0, intervals=None).unvalidated()


def held_out_cost(
    teacher: Fold,
    tables: Tables,
    family: Family,
    sample: Sample,
    fixed: Collection[int],
    pupil: Tables | None = None,
) -> tuple[Fold, Distillation]:
    """The fold and its own tables meet its held-out rows. If it has none, it teaches empty ones."""
    (train, held_out), fixed = teacher.split, {*fixed, *_laid_down(tables, sample.features)}
    if pupil is None:
        for position, table in enumerate(tables.by_term):
            tables = tables if position in fixed else tables.with_values(position, 0 * table.values)
        pupil = imitate(tables, family, sample.take(train), teacher.score[train], fixed)
    taught, rows = pupil.score(sample.values), sample.take(held_out)
    before, after = (
        ScoredRows(family, rows.target, score[held_out] + rows.base).deviance
        for score in (teacher.score, taught)
    )
    return Fold(teacher.split, taught), Distillation(len(held_out), before, after, held_out=True)
