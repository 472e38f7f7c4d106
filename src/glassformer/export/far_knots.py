"""An extrapolated main as a plain table with far knots, which every export can score."""

from dataclasses import replace

import numpy as np

from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Main
from glassformer.model.trend import SETTLING
from glassformer.model.uncertainty import FactoredBand


def with_far_knots(model: AdditiveModel) -> AdditiveModel:
    """It scores as the model does. Its profiles have only what an export lists."""
    for position, main in enumerate(model.tables.mains):
        if main.trend is not None:
            knots = np.union1d(main.axis.knots, main.trend.knots(SETTLING))
            model = _on_knots(model, position, knots)
    return model


def _on_knots(model: AdditiveModel, position: int, knots: np.ndarray) -> AdditiveModel:
    term, axis = model.terms[position], model.tables.mains[position].axis
    entries = np.eye(axis.size)
    plain = replace(model.tables.mains[position], axis=replace(axis, special=()), values=entries)
    weights = np.vstack([plain.at(knots), entries[len(axis.knots) :]])
    is_old = np.append(np.isin(knots, axis.knots), [True] * (axis.size - len(axis.knots)))

    def padded(by_entry: np.ndarray, fill: int = 0) -> np.ndarray:
        found = np.full(len(is_old), fill, by_entry.dtype)
        found[is_old] = by_entry
        return found

    mains, profiles, tests = [*model.tables.mains], [*model.profiles], [*model.uncertainties]
    mains[position] = Main(replace(axis, knots=knots), weights @ term.values)
    listed = {x: getattr(term.profile, x) for x in ("rows", "share", "exposure")}
    listed = {name: padded(x) for name, x in listed.items() if x is not None}
    profiles[position] = replace(term.profile, **listed)
    if isinstance(band := term.uncertainty.band, FactoredBand):
        shift = None if band.shift is None else weights @ band.shift
        stretch = None if band.stretch is None else np.array([padded(x, 1) for x in band.stretch])
        factor, variance = weights @ band.factor, weights**2 @ band.variance
        band = replace(band, factor=factor, variance=variance, shift=shift, stretch=stretch)
        tests[position] = replace(term.uncertainty, band=band)
    edits = (
        replace(x, before=weights @ x.before, after=weights @ x.after)
        if x.position == position
        else x
        for x in model.edits
    )
    return replace(
        model,
        tables=replace(model.tables, mains=tuple(mains)),
        profiles=tuple(profiles),
        uncertainties=tuple(tests),
        edits=tuple(edits),
    )
