"""Scaling and rounding a model's steps into relativities, or into points."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.drift import counted_tables
from glassformer.cards.grouping import Rows, card_rows
from glassformer.cards.printed import Line, Monotone, Printed, Scale
from glassformer.common.arguments import check_count
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.columns import cell_text
from glassformer.data.grid.entries import read_values
from glassformer.data.schema.feature import Feature
from glassformer.model.edits import is_monotone
from glassformer.model.model import AdditiveModel

_MORE_DIGITS_IN_BASE = 3
_SHIFTS = np.linspace(-0.5, 0.5, 21)


def rating_table(model: AdditiveModel, base: Any, digits: int) -> Printed:
    check_count("digits", digits, 1, 9)
    terms, intercept = card_rows(model, "rating table")
    bases = _base_values(model, terms, base)
    lines: list[Line] = []
    for rows in terms:
        sides = zip(rows.term.positions, rows.term.table.axes, strict=True)
        at = int(rows.row[tuple(axis.locate(bases[j])[0][0] for j, axis in sides)])
        exact = np.exp(rows.effect - rows.effect[at])
        rounded = exact.round(digits)
        if not rounded.all():
            raise InputError(
                f"The relativity of {quote(rows.term.name)} at {rows.labels[rounded.argmin()]} "
                f"rounds to 0. Ask for more than {digits} `digits`, or for a lower `base`."
            )
        intercept += rows.effect[at] - np.log(np.average(rounded / exact, weights=_premium(rows)))
        with np.errstate(over="ignore"):
            limits = np.exp(rows.limits(at)).round(digits)
        lines += _lines(rows, rounded, limits, rows.actual)
    base_rate = float(f"{np.exp(intercept):.{max(digits, 3) + _MORE_DIGITS_IN_BASE}g}")
    return replace(_printed(model, terms, lines), base_rate=base_rate)


def scorecard(model: AdditiveModel, toward: Any, points: float, odds: float, pdo: float) -> Printed:
    terms, intercept = card_rows(model, "scorecard")
    if model.schema.roles.offset is not None:
        raise InputError("Whole points cannot hold an offset. Fit with that column as a feature.")
    if toward is None:
        raise InputError("Say which class more points should mean, with `toward`.")
    way = model.family.aims(toward, np.zeros((1, 1)))[1][0]
    scale = Scale(int(way > 0), points, odds, pdo)
    lines: list[Line] = []
    shifts = _shares_of(scale.at_even_odds + scale.slope * intercept, terms, scale.slope)
    for rows, shift in zip(terms, shifts, strict=True):
        limits = np.sort(scale.slope * np.array(rows.limits()) + shift, axis=0).round()
        bad_rate = 1 - rows.actual if scale.toward else rows.actual
        lines += _lines(rows, (scale.slope * rows.effect + shift).round(), limits, bad_rate)
    return replace(_printed(model, terms, lines), scale=scale)


def _premium(rows: Rows) -> np.ndarray:
    """How the book's total is spread over a term's rows, which is what rounding must not move."""
    actual = np.nan_to_num(rows.actual)
    return rows.share * (actual if actual.any() else np.exp(rows.effect - rows.effect.max()))


def _base_values(model: AdditiveModel, terms: list[Rows], base: Any) -> dict[int, np.ndarray]:
    """For each feature, one inner value in its base band. A pair's base is where two such meet."""
    if not isinstance(base, Mapping | None):
        raise InputError(f'`base` must be a dict, such as {{"region": "north"}}, not {base!r}.')
    given = {model.schema.position(name): value for name, value in (base or {}).items()}
    bases = {}
    for rows in (each for each in terms if not each.term.is_pair):
        j, axis = rows.term.positions[0], rows.term.table.axes[0]
        row = _row_of(rows, given[j]) if j in given else rows.share.argmax()
        inner = np.array([*axis.knots, *range(axis.n_levels), *axis.special, np.nan, -1.0])
        if len(axis.knots):  # a band's start could be a special code, and its last value hardly
            inner[: len(axis.knots)] = np.nextafter([*axis.knots[1:], np.inf], -np.inf)
        bases[j] = inner[[np.where(rows.row == row, rows.term.profile.share, -1).argmax()]]
    return bases


def _row_of(rows: Rows, value: Any) -> int:
    """From a value of the feature, or a band's label."""
    [(feature, axis)] = rows.term.sides
    if isinstance(value, str) and value in rows.labels:
        return rows.labels.index(value)
    refusal = InputError(
        f"The base {quote(value)} is not a value or a band of {quote(feature.name)}. "
        f"Its bands are {listing(rows.labels, most=12)}."
    )
    try:
        [entry] = axis.locate(read_values(feature, [value]))[0]
    except (InputError, ValueError) as error:
        raise refusal from error
    if entry == axis.unseen or (entry == axis.missing and not pd.isna(value)):
        raise refusal
    return int(rows.row[entry])


def _shares_of(constant: float, terms: list[Rows], slope: float) -> list[float]:
    """Each main gets about an equal share, and within that the one that rounds it best."""
    n_left, shares = sum(not rows.term.is_pair for rows in terms), []
    for rows in terms:
        options = np.zeros(1)
        if not rows.term.is_pair:
            options, n_left = constant / n_left + _SHIFTS * (n_left > 1), n_left - 1
        exact = slope * rows.effect + options[:, None]
        shares.append(float(options[((exact.round() - exact) ** 2 @ rows.share).argmin()]))
        constant -= shares[-1]
    return shares


def _lines(
    rows: Rows, values: np.ndarray, limits: np.ndarray, actual: np.ndarray
) -> Iterator[Line]:
    figures = (
        np.column_stack([values, *limits, rows.weight, np.where(rows.is_thin, np.nan, actual)])
        + 0.0
    )
    name = str(rows.term.name if rows.term.is_pair else rows.term.features[0].name)
    for label, (value, lower, upper, weight, mean) in zip(
        rows.labels, figures.tolist(), strict=True
    ):
        yield Line(name, label, value, lower, upper, weight, mean, fitted=value)


def _printed(model: AdditiveModel, terms: list[Rows], lines: list[Line]) -> Printed:
    mains = [rows.term.features[0] for rows in terms if not rows.term.is_pair]
    holds = {str(feature.name): _bare(feature) for feature in mains}
    roles = replace(model.schema.roles.at_predict, counts=model.schema.roles.counts)
    schema = replace(model.schema, features=(), left_out={}, roles=roles)
    notes = (*(_cycle_note(x) for x in mains if x.period and not x.transform), *_notes(terms))
    printed = Printed(tuple(lines), holds, schema, model.family, model.target_name, notes=notes)
    printed = replace(printed, is_weighted=model.is_weighted, weight_name=model.weight_name)
    return _with_counts(replace(printed, monotone=_monotone(model, terms)), model, terms)


def _monotone(model: AdditiveModel, terms: list[Rows]) -> dict[str, Monotone]:
    """An edit may have broken a direction that the fit kept, and a refit must not undo that."""
    return {
        str(feature.name): Monotone(way, tuple(map(cell_text, feature.levels)))
        for j, way in model.monotone.items()
        if (feature := model.schema.features[j]) in (rows.term.features[0] for rows in terms)
        and is_monotone(model.tables.mains[j], way)
    }


def _with_counts(printed: Printed, model: AdditiveModel, terms: list[Rows]) -> Printed:
    """Drift places new rows by the exact effects. Rounded ones would move bands across a cut."""
    counts, tables = model.score_counts, counted_tables(model)
    if counts is None or tables is None:
        return printed
    counted = (tables.by_term[model.terms.index(rows.term)].values for rows in terms)
    effects = np.concatenate([*map(Rows.effects_in, terms, counted)])
    lines = (
        replace(x, effect=float(f"{y:.9g}")) for x, y in zip(printed.lines, effects, strict=True)
    )
    counts = replace(counts, fingerprint=np.array([float(len(effects))]))
    return replace(printed, lines=tuple(lines), counts=counts)


def _cycle_note(feature: Feature) -> str:
    return f"The bands of {quote(feature.name)} are of its value modulo {feature.period:g}."


def _bare(feature: Feature) -> Feature:
    """Without what the card's rows say. A calendar's levels are part of how it is read."""
    bare = replace(feature, pooled=(), special=(), has_missing=False, unheld=())
    # A number's range says how to read a cell such as 2.500.
    span = feature.span if feature.kind == "number" else None
    bare = replace(bare, span=span, fences=None, pools_unseen=False)
    return bare if feature.transform else replace(bare, levels=(), ordered=False)


def _notes(terms: list[Rows]) -> tuple[str, ...]:
    """What a reader must know about the terms, with each note given once."""
    by_note: dict[str, list[Any]] = {}
    for term in (rows.term for rows in terms if rows.term.uncertainty.note):
        by_note.setdefault(term.uncertainty.note, []).append(term.name)
    return tuple(
        f"{'Each term' if len(names) == len(terms) else listing(names, most=20)}: {note}"
        for note, names in by_note.items()
    )
