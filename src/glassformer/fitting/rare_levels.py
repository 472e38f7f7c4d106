"""Forgetting a random term's levels of one or two rows, once they have served in the fit."""

from dataclasses import replace

import numpy as np

from glassformer.common.messages import counted, quote
from glassformer.common.notes import keep_note
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.sample import Sample
from glassformer.data.privacy.fewest_rows import SEVERAL_ROWS
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.levels import pool_label
from glassformer.model.histograms import ScoreCounts
from glassformer.model.model import AdditiveModel
from glassformer.model.profiles import profile_terms
from glassformer.model.tables import Main, Tables
from glassformer.model.uncertainty import FactoredBand, Uncertainty


def without_rare_levels(model: AdditiveModel, sample: Sample) -> AdditiveModel:
    """They score as new levels do, and the training rows are summed up as they now score."""
    features = model.schema.features
    rare = [j for j, x in enumerate(features) if x.role == "random" and x.rare_share]
    if not rare:
        return model
    values, trials = sample.values.copy(order="K"), model.family.trials(sample.target.exposure)
    for j in rare:
        sizes = bin_rows(values[:, [j]], model.tables.mains[j].axes).counts(0, trials)
        is_kept = sizes.round()[: len(features[j].levels)] >= SEVERAL_ROWS
        model = _with_only(model, j, is_kept)
        has_level = ~np.isnan(values[:, j])
        recode = np.where(is_kept, is_kept.cumsum() - 1, is_kept.sum())
        values[has_level, j] = recode[values[has_level, j].astype(int)]
    sample = replace(sample, features=model.schema.features, values=values)
    tables, score = model.tables, model.score(values)
    remainder = None if model.remainder is None else score - tables.score(values)
    return replace(
        model,
        profiles=profile_terms(tables, model.family, sample, score),
        score_counts=ScoreCounts.of(tables, score, sample.target, remainder),
    )


def _with_only(model: AdditiveModel, j: int, is_kept: np.ndarray) -> AdditiveModel:
    """One last level stands for all others, with whatever a new level had."""
    features, old = list(model.schema.features), model.tables.mains[j].axis
    features[j] = _naming_only(features[j], is_kept)
    axis = Axis.of(features[j], old.knots)
    entries = np.append(np.flatnonzero(is_kept), [old.unseen, old.missing, old.unseen])

    def taken(tables: Tables) -> Tables:
        mains = list(tables.mains)
        mains[j] = Main(axis, mains[j].values[entries])
        return replace(tables, mains=tuple(mains))

    tables, intervals, posterior = taken(model.tables), model.intervals, model.posterior
    if intervals is not None:
        trend_errors = intervals.trend_errors and taken(intervals.trend_errors)
        intervals = replace(intervals, spread=taken(intervals.spread), trend_errors=trend_errors)
    if posterior is not None:
        parts: dict = {x: taken(getattr(posterior, x)) for x in ("directions", "spread", "shifts")}
        posterior = replace(posterior, tables=tables, **parts)
    return replace(
        model,
        schema=replace(model.schema, features=tuple(features)),
        tables=tables,
        posterior=posterior,
        linear=model.linear and taken(model.linear),
        intervals=intervals,
        uncertainties=tuple(
            _on_entries(x, entries, model.variances[j]) if k == j else x
            for k, x in enumerate(model.uncertainties)
        ),
    )


def _naming_only(feature: Feature, is_kept: np.ndarray) -> Feature:
    named = [level for level, kept in zip(feature.levels, is_kept, strict=True) if kept]
    keep_note(
        f"Column {quote(feature.name)} has {counted(int((~is_kept).sum()), 'level')} of under "
        f"{SEVERAL_ROWS} rows. Each had its own intercept in the fit, but the model does not name "
        "them, so they score 0 as new levels do. To name them all, give the column as categorical."
    )
    return replace(feature, levels=(*named, pool_label(named)), pools_unseen=True)


def _on_entries(uncertainty: Uncertainty, entries: np.ndarray, variance: float) -> Uncertainty:
    """All that is known of a level that is not named is the `variance` among levels."""
    band = uncertainty.band
    if not isinstance(band, FactoredBand):
        return uncertainty
    variances = band.variance[entries]
    variances[-3] = np.nan_to_num(variance**0.5 / (band.unit or 1.0), posinf=0.0) ** 2
    band = replace(
        band,
        factor=band.factor[:, entries],
        variance=variances,
        shift=None if band.shift is None else band.shift[entries],
        stretch=None if band.stretch is None else band.stretch[:, entries],
    )
    return replace(uncertainty, band=band)
