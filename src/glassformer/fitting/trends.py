"""The lines on which `extrapolate` carries a main on beyond each end of its range.

A slope is that of the fitted curve over its outer rows. How many of them count is settled by
forecasting the curve's later part from its earlier part, and those forecasts' errors say how far
the line can be trusted.
"""

from dataclasses import replace

import numpy as np
from scipy import optimize

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.sketch import sketch
from glassformer.data.privacy.round_figures import RoundFigures
from glassformer.data.schema.schema import Schema
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.gam.structure import Structure
from glassformer.methods.draft import Draft
from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Main, Tables
from glassformer.model.trend import Trend
from glassformer.partitions.arrays import side_by_side

_WINDOWS = (1.0, 0.5, 0.25, 0.125)  # shares of the rows
# A fitted curve has seen its own future, which flatters a short window. So that must halve the
# squared error, beyond the noise in a curve of about ten degrees of freedom.
_GAIN, _USUAL_EDF = 2.0, 10.0
_LARGEST = 1e300  # a trend's far end must not overflow
_FEW_ROWS, _ODD = 0.05, 3.0  # a share of the rows, and a miss in usual ones


def with_trends(draft: Draft, sample: Sample, family: Family, structure: Structure) -> Draft:
    """No training row lies beyond an end, so their scores stay."""
    if not structure.extrapolated:
        return draft
    mains, error = list(draft.tables.mains), _error_of_the_mean(draft, sample, family)
    for j in structure.extrapolated:
        if np.abs(mains[j].axis.knots).max() > _LARGEST:
            raise InputError(
                f"{quote(sample.features[j].name)} cannot be extrapolated: its values pass "
                f"{_LARGEST:g}. Give it in larger units."
            )
        if len(mains[j].axis.knots) > 1:
            trend = _trend(mains[j], sample.values[:, j], sample.target.weight, error)
            trend = trend.from_last_values() if j in structure.monotone else trend
            mains[j] = replace(mains[j], trend=trend)
    return replace(draft, tables=replace(draft.tables, mains=tuple(mains)))


def with_reach(schema: Schema, tables: Tables) -> Schema:
    """Each feature knows how far its trend goes, so that only values past that are warned of."""
    features = list(schema.features)
    for j, main in enumerate(tables.mains):
        if main.trend is not None:
            low, high = main.trend.knots()[[0, -1]].tolist()
            features[j] = replace(features[j], extrapolated_to=(low, high))
    return replace(schema, features=tuple(features))


def refuse_trends(model: AdditiveModel, subject: str) -> None:
    for feature in model.schema.features:
        if feature.extrapolated_to is not None:
            raise InputError(
                f"{subject} are flat beyond their ends, so they cannot hold the trend of "
                f"{quote(feature.name)}. Fit it again without `extrapolate`."
            )


def _error_of_the_mean(draft: Draft, sample: Sample, family: Family) -> float:
    """The standard error of the score's mean over all the rows."""
    objective = EmpiricalObjective.of(family, sample)
    score = (draft.score - objective.intercept) / (objective.scale or 1.0)
    information = objective.curvature(score).sum() + 1e-300
    return objective.scale * float(np.sqrt(objective.dispersion(score, 1) / information))


def _trend(main: Main, column: np.ndarray, weight: np.ndarray, error: float) -> Trend:
    axis, n_knots = main.axis, len(main.axis.knots)
    rows = bin_rows(side_by_side([column]), [axis])
    share = rows.totals(0, weight / weight.sum())[:n_knots] + 1e-12
    ends = _ends(main, sketch(axis.kind, column, axis.special))
    weights, doubt, unit = np.zeros((2, 2, axis.size)), np.zeros((2, 2)), error or 1.0
    for side, way in enumerate((-1, 1)):
        outward = np.arange(n_knots)[::way]
        places = way * (axis.knots - axis.knots[outward[-1]])[outward] / np.ptp(ends)
        curve = places, share[outward] / share.sum(), main.values[outward] / unit
        window, doubt[side] = _best_window(*curve)
        # An odd last knot bends its neighbour the other way, so neither has a say.
        say = np.append(curve[1][:-2], [0, 0]) if _has_an_odd_end(*curve) else curve[1]
        weights[0, side, outward] = _line(places, say, window)[1]
        weights[1, side, outward] = _line(places, say, _WINDOWS[-1])[0]
        weights[1, side, outward[-1]] -= 1
    errors = error * np.sqrt(weights[0, :, :n_knots] ** 2 @ (1 / share))
    return Trend(ends, weights[0], weights[1], unit * doubt, errors)


def _ends(main: Main, figures: RoundFigures) -> np.ndarray:
    """The outer knots or, if the user's own leave rows outside, round figures past those rows."""
    ends, way = main.axis.knots[[0, -1]], np.array([-1, 1])
    numbers = figures.distinct
    extremes = np.array([numbers.min(initial=ends[0]), numbers.max(initial=ends[1])])
    if (extremes == ends).all():
        return ends
    past = figures.outward(extremes, way)
    return np.where(extremes == ends, ends, past)


def _line(places: np.ndarray, share: np.ndarray, window: float) -> np.ndarray:
    """(2, knots): weights for the value at the last knot and the slope, of the least-squares line
    through this share of the rows that lie nearest to it."""
    farther = share[::-1].cumsum()[::-1] - share
    weight, nearest = np.clip(window - farther, 0, share), np.flatnonzero(share)[-3:]
    weight[nearest] = share[nearest]
    weight /= weight.sum()
    centred = places - weight @ places
    slope = weight * centred / (weight @ centred**2)
    return np.array([weight + centred[-1] * slope, slope])


def _best_window(
    places: np.ndarray, share: np.ndarray, values: np.ndarray
) -> tuple[float, np.ndarray]:
    """The longest that forecasts about as well as any, and its `Trend.doubt`.

    The (knots, scores) values are in standard errors of their mean.
    """
    origins = [k for k in range(1, len(places) - 1) if share[: k + 1].sum() >= 0.5]
    if not origins:
        return _WINDOWS[0], np.zeros(2)
    ahead = np.concatenate([places[k + 1 :] - places[k] for k in origins])
    weight = np.concatenate([share[k] * share[k + 1 :] for k in origins])
    squares = np.array(
        [np.concatenate([_misses(places, share, values, k, x) for k in origins]) for x in _WINDOWS]
    )
    # Only the later half of the origins choose, or every window would be judged by an old turn.
    first = sum(len(places) - 1 - k for k in origins[: len(origins) // 2])
    losses = np.average(squares[:, first:], axis=1, weights=weight[first:])
    best = int(np.argmax(losses <= _GAIN * losses.min() + _USUAL_EDF))
    # A squared miss varies as its mean does, so far ones count for less.
    scale = np.sqrt(weight) / ahead
    growth = np.column_stack([ahead, ahead**2]) * scale[:, None]
    return _WINDOWS[best], np.sqrt(optimize.nnls(growth, squares[best] * scale)[0])


def _has_an_odd_end(places: np.ndarray, share: np.ndarray, values: np.ndarray) -> bool:
    """Whether the last knot has few rows, and lies far off a line that foretells the others."""
    origins = list(range(len(places) // 2, len(places) - 1))
    if share[-1] > _FEW_ROWS or len(origins) < 3:
        return False
    squares = np.array([_misses(places, share, values, k, _WINDOWS[-1])[0] for k in origins])
    gaps = np.diff(places)[origins]
    usual = (squares[:-1].mean() + _USUAL_EDF) * max(gaps[-1] / gaps[:-1].mean(), 1) ** 2
    return bool(squares[-1] > _ODD**2 * usual)


def _misses(
    places: np.ndarray, share: np.ndarray, values: np.ndarray, origin: int, window: float
) -> np.ndarray:
    """The squared error at each later knot, of the line that the knots up to the origin give."""
    known, later = slice(origin + 1), slice(origin + 1, None)
    start = _line(places[known], share[known], _WINDOWS[-1])[0] @ values[known]
    slope = _line(places[known], share[known], window)[1] @ values[known]
    forecast = start + (places[later] - places[origin])[:, None] * slope
    return ((values[later] - forecast) ** 2).mean(axis=1)
