"""Changes to a fitted model's tables, with a record of each."""

from dataclasses import replace
from typing import cast

import numpy as np
import scipy

from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.model.model import AdditiveModel, Edit
from glassformer.model.profiles import Profile, importance
from glassformer.model.tables import Main, Table, across_classes, reached_entries
from glassformer.model.terms import Term
from glassformer.model.uncertainty import EDITED


def edit_term(
    model: AdditiveModel, position: int, values: np.ndarray, action: str = "edit"
) -> AdditiveModel:
    """The model with other values for a term. A row whose value is as it was scores as it did.

    Unless it is random, the term is centred again, and the intercept takes up its mean.
    """
    term, values = model.terms[position], across_classes(values)
    mean = _mean(values, term)
    if isinstance(main := term.table, Main) and main.trend is not None:
        mains = list(model.tables.mains)
        mains[position] = replace(main, trend=main.trend.from_last_values())
        model = replace(model, tables=replace(model.tables, mains=tuple(mains)))
    edited = set_values(model, position, values - mean).shifted(mean)
    tests = tuple(EDITED if j == position else t.uncertainty for j, t in enumerate(model.terms))
    record = Edit(position, action, term.values, edited.terms[position].values, _largest(mean))
    features = list(model.schema.features)
    if not term.is_pair and not _is_straight(edited.tables.mains[position]):
        features[position] = replace(features[position], is_line=False)
    edited = replace(edited, schema=replace(model.schema, features=tuple(features)))
    return replace(edited, uncertainties=tests, edits=(*model.edits, record))


def monotonize_main(model: AdditiveModel, position: int, direction: int) -> AdditiveModel:
    """The predicted total of the training rows stays, as far as their profile tells it."""
    main, profile = model.tables.mains[position], model.profiles[position]
    values = nearest_monotone(main, profile.share, direction).values
    action = "monotonize up" if direction > 0 else "monotonize down"
    edited = edit_term(model, position, values, action)
    before = model.tables.intercept + cast(np.ndarray, profile.marginal)
    weight = profile.share[:, None]
    if profile.to_typical is not None:
        before, weight = before + profile.to_typical, weight * profile.typical_shares
    after, has_rows = before + values - main.values, weight > 0
    shift = match_totals(
        model.family, before[has_rows, None], after[has_rows, None], weight[has_rows]
    )
    return replace(_moved(edited, shift), monotone={**model.monotone, position: direction})


def keep_total(edited: AdditiveModel, original: AdditiveModel, sample: Sample) -> AdditiveModel:
    """Move the intercept so that the last edit leaves the predicted total on these rows alone."""
    before, after = (each.scored(sample).score for each in (original, edited))
    return _moved(edited, match_totals(edited.family, before, after, sample.target.weight))


def _moved(edited: AdditiveModel, shift: np.ndarray) -> AdditiveModel:
    """With the intercept shifted as part of the last edit."""
    *earlier, last = edited.edits
    last = replace(last, intercept_change=last.intercept_change + _largest(shift))
    return replace(edited.shifted(shift), edits=(*earlier, last))


def _largest(shift: np.ndarray) -> float:
    return float(shift[np.abs(shift).argmax()])


def match_totals(
    family: Family, teacher: np.ndarray, score: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """The (scores,) constant that gives a score the teacher's weighted predicted totals."""
    imitator, y = family.imitator(teacher)
    return imitator.balance(y, weight, score)


def set_values(model: AdditiveModel, position: int, values: np.ndarray) -> AdditiveModel:
    """Put in a term's values, centred on the training rows, and bring its profile up to date."""
    table, old = model.tables.by_term[position], model.profiles[position]
    values = across_classes(values)
    values = values - _mean(values, model.terms[position]) * reached(table, old)[..., None]
    marginal = None if old.marginal is None else old.marginal + values - table.values
    # The rows are gone, so the importance changes as it does at the entries.
    before, after = (_importance(each, old) for each in (table.values, values))
    size = after * old.importance / before if old.importance > after / 10 < before else after
    profiles = list(model.profiles)
    profiles[position] = replace(old, marginal=marginal, importance=size)
    tables = model.tables.with_values(position, values)
    # Intervals were measured on the errors of the tables as they stood.
    return replace(model, tables=tables, profiles=tuple(profiles), intervals=None)


def _mean(values: np.ndarray, term: Term) -> np.ndarray:
    """A random term's is zero by definition: it is the population's, and a new level's score."""
    share = term.profile.share * (term.features[0].role != "random")
    return np.tensordot(share, values, share.ndim)


def _is_straight(main: Main) -> bool:
    knots = main.axis.knots
    if len(knots) < 3:
        return True
    values, along = main.values[: len(knots)], (knots - knots[0]) / np.ptp(knots)
    line = values[0] + np.outer(along, values[-1] - values[0])
    return bool(np.abs(values - line).max() <= 1e-9 * np.abs(values).max())


def _importance(values: np.ndarray, profile: Profile) -> float:
    return importance(values.reshape(profile.share.size, -1), profile.share.ravel())


def reached(table: Table, profile: Profile) -> np.ndarray:
    if isinstance(table, Main):
        return reached_entries(table.axis, profile.share)
    first, second = (
        reached_entries(axis, profile.share.sum(axis=1 - side))
        for side, axis in enumerate(table.axes)
    )
    return np.outer(first, second)


def nearest_monotone(main: Main, share: np.ndarray, direction: int) -> Main:
    """The closest such main, under each entry's share of the weight. Its mean is the same."""
    values, n_knots = main.values.copy(), main.axis.n_ordinary
    values[:n_knots, 0] = scipy.optimize.isotonic_regression(
        values[:n_knots, 0], weights=share[:n_knots] + 1e-15, increasing=direction > 0
    ).x
    return replace(main, values=values)


def is_monotone(main: Main, direction: int) -> bool:
    return bool((direction * np.diff(main.values[: main.axis.n_ordinary, 0]) >= 0).all())
