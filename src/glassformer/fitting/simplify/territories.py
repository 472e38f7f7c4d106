"""Territories: all that a model knows of place, as one term of a few zones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.names import Name
from glassformer.fitting.simplify.areas import Areas, assign_features
from glassformer.fitting.simplify.bins import CardSpec, Zoned, are_noise
from glassformer.fitting.simplify.merging import BinSums, best_runs
from glassformer.fitting.simplify.prices import is_more_than_chance, price_of_lone_level
from glassformer.fitting.simplify.teacher import Teacher
from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Main, Pair, Tables

TOO_WEAK = "too weak to keep when the model was simplified"

_OF_AN_EVEN_SHARE = 0.5  # the least that a zone holds: 5% with ten zones
_TIE = 1e-9  # of the signal: levels that are alike stay together


@dataclass(frozen=True, eq=False)
class Territory:
    """A column's effect by level, before and after its levels are grouped."""

    areas: Areas
    effects: np.ndarray
    """(entries, scores), in standard units."""
    zone: np.ndarray
    """Each level's."""


def with_territories(
    model: AdditiveModel,
    values: np.ndarray,
    spec: CardSpec,
    teacher: Teacher,
    columns: Sequence[Areas],
) -> Zoned:
    """With a main for each of these columns, in place of the terms of place."""
    held = {edit.position for edit in model.edits}
    held |= {j for j, x in enumerate(model.schema.features) if x.role == "fixed"}
    taken = assign_features(model, values, columns, held)
    if not columns:
        return Zoned(model, values, {}, set())
    tables, reasons = _Rebuilding(model, values, taken), dict[Name, str]()
    for k, areas in enumerate(columns):
        features, reason = {j for j in taken if taken[j] == k}, TOO_WEAK
        if (territory := _territory(model, values, spec, teacher, areas, features)) is not None:
            tables.add(territory, teacher.unit)
            reason = f"part of the territories of {quote(areas.feature.name)}"
        reasons |= {model.schema.features[j].column: reason for j in features}
    return tables.finished(reasons)


def _territory(
    model: AdditiveModel,
    values: np.ndarray,
    spec: CardSpec,
    teacher: Teacher,
    areas: Areas,
    features: set[int],
) -> Territory | None:
    """From the terms of these features. None if places differ no more than by chance.

    The model has given each place its credibility, so the rows' own outcomes play no part.
    """
    name, unheld = areas.feature.name, np.zeros((0, teacher.score.shape[1]))
    if not features:
        raise InputError(
            f"No term of the model is constant within {quote(name)}, so nothing tells its levels "
            f"apart. Fit with `spatial`, or with random=[{quote(name)}]."
        )
    own, shared = np.zeros_like(teacher.score), np.zeros_like(teacher.score)
    for term, score in zip(model.terms, model.tables.term_scores(values), strict=True):
        if features.issuperset(term.positions):
            first = term.features[0]
            is_own = not term.is_pair and first.name == name and first.kind == "levels"
            (own if is_own else shared)[:] += score / teacher.unit
            if is_own and len(features) == 1:  # the model's own list of levels says all there is
                feature = replace(first, role=None, ordered=False)
                areas = Areas(feature, values[:, term.positions[0]], areas.most)
                unheld = term.values / teacher.unit
    axis = areas.axis
    entry = axis.locate(areas.values)[0]
    if spec.drop and own.any() and _is_chance(teacher, entry, own):
        own = np.zeros_like(own)
    bins = teacher.sums(entry, (axis.size, 1), own + shared)
    levels = np.flatnonzero(bins.weight[: axis.n_levels, 0])
    signal = bins.take(levels).gain_over_one if len(levels) else 0.0
    if signal <= 0 or (spec.drop and not is_more_than_chance(signal)):
        return None
    effects = bins.means[:, 0]
    zone = np.zeros(axis.n_levels, int)
    zone[levels] = _zones(bins.take(levels), areas.most, spec)
    if len(absent := np.setdiff1d(np.arange(axis.n_levels), levels)):
        effects[absent] = unheld[absent]
        centres = bins.take(levels).merged(zone[levels]).means[:, 0]
        zone[absent] = ((effects[absent, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    return Territory(areas, effects, zone) if zone.any() else None


def _is_chance(teacher: Teacher, entry: np.ndarray, term: np.ndarray) -> bool:
    """Whether levels differ by no more, neither together nor one of them alone."""
    n_levels = len(np.unique(entry))
    return are_noise(teacher, entry, term) and teacher.signal(term) < price_of_lone_level(n_levels)


def _zones(levels: BinSums, most: int, spec: CardSpec) -> np.ndarray:
    """Numbered from the lowest effect up."""
    least = spec.least_share()
    if spec.min_share == "auto":
        least = min(least, _OF_AN_EVEN_SHARE / most)
    order, zone = levels.order(), np.empty(len(levels), int)
    zone[order] = best_runs(levels.take(order), most, least, _TIE * levels.gain_over_one)
    return zone


class _Rebuilding:
    """The tables, while the terms of place give way to territories."""

    def __init__(self, model: AdditiveModel, values: np.ndarray, taken: Mapping[int, int]) -> None:
        self.model, self.values = model, list(values.T)
        self.features, self.mains = list(model.schema.features), list(model.tables.mains)
        self.zones: dict[int, np.ndarray] = {}
        self.pairs = [x for x in model.tables.pairs if not _is_of_one_place(x, taken)]
        self.taken = set(taken)
        for j in taken:
            self.features[j] = replace(self.features[j], role=None, surface=None, degrees=None)
            self.mains[j] = Main(self.mains[j].axis, np.zeros_like(self.mains[j].values))

    def add(self, territory: Territory, unit: float) -> None:
        """In the place of the column's own feature, if it had one."""
        areas, names = territory.areas, [feature.name for feature in self.features]
        j = names.index(areas.feature.name) if areas.feature.name in names else len(names)
        if j < len(names):
            moved = (self._moved(x, j, areas) if j in x.features else x for x in self.pairs)
            self.pairs = [pair for pair in moved if pair is not None]
        self.features[j : j + 1], self.values[j : j + 1] = [areas.feature], [areas.values]
        self.mains[j : j + 1] = [Main(areas.axis, unit * territory.effects)]
        self.zones[j] = territory.zone

    def _moved(self, pair: Pair, j: int, areas: Areas) -> Pair | None:
        """On the new list of levels. Codes that were read as quantities lose their pairs."""
        side, axis = pair.features.index(j), areas.axis
        if not (old := pair.axes[side]).n_levels:
            return None
        entries = np.full(axis.size, old.size - 1)
        entries[axis.locate(areas.values)[0]] = old.locate(self.values[j])[0]
        axes = (pair.axes[0], axis) if side else (axis, pair.axes[1])
        return Pair(pair.features, axes, pair.values.take(entries, axis=side))

    def finished(self, reasons: Mapping[Name, str]) -> Zoned:
        """`reasons` are for the columns that may no longer be read."""
        model, old = self.model, self.model.schema
        paired = {j for pair in self.pairs for j in pair.features}
        features = tuple(self.features)
        schema = replace(
            old,
            features=features,
            columns=tuple(dict.fromkeys([*old.columns, *(x.column for x in features)])),
            left_out={**old.left_out, **reasons},
        )
        model = replace(
            model,
            schema=schema,
            tables=Tables(model.tables.intercept, tuple(self.mains), tuple(self.pairs)),
            monotone={j: way for j, way in model.monotone.items() if j not in self.taken},
            variances={j: x for j, x in model.variances.items() if j not in self.taken},
        )
        return Zoned(
            model, np.array(self.values).T, self.zones, self.taken - paired - set(self.zones)
        )


def _is_of_one_place(pair: Pair, taken: Mapping[int, int]) -> bool:
    first, second = (taken.get(j) for j in pair.features)
    return first is not None and first == second
