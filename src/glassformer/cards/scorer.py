"""Scoring rows with a card, and its weights of evidence."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from math import isfinite, prod
from typing import Any

import numpy as np
import pandas as pd

from glassformer.cards.binning import TermBinning, bin_terms
from glassformer.cards.cells import BASE_RATE
from glassformer.cards.printed import MOST_LINES, Line, Printed
from glassformer.common.errors import InputError
from glassformer.data.grid.rows import NewRows
from glassformer.model.histograms import ScoreCounts
from glassformer.model.model import AdditiveModel
from glassformer.model.profiles import Profile, importance
from glassformer.model.tables import Main, Pair, Tables

COLUMNS = ("term", "band", "value", "lower", "upper", "weight", "actual")

_MOST_POINTS = 10**9
_GRAIN = 2.0**-40  # on this grid log-odds add up exactly, so equal points tie exactly


class Scorer:
    def __init__(self, printed: Printed) -> None:
        if not 0 < len(printed.lines) <= MOST_LINES:
            raise InputError(f"A card has 1 to {MOST_LINES:,} rows, not {len(printed.lines):,}.")
        for line in printed.lines:
            _check_value(line, is_points=printed.scale is not None)
        features, self.binnings = bin_terms(printed)
        labels = {k: label for each in self.binnings for k, label in each.labels.items()}
        lines = (replace(line, band=labels[k], place=None) for k, line in enumerate(printed.lines))
        self.printed = replace(printed, lines=tuple(lines))
        self.values = np.array([line.value for line in printed.lines], dtype=float)
        columns = [*printed.schema.columns, *printed.schema.roles.given().values()]
        columns += [f.column for f in features if str(f.column) not in map(str, columns)]
        self.schema = replace(
            printed.schema, features=tuple(features), columns=tuple(dict.fromkeys(columns))
        )

    @cached_property
    def figures(self) -> Tables:
        """The printed figures. Relativities multiply the base rate, and points add to zero."""
        return self._tables(self.printed.base_rate or 0.0, self.values)

    @cached_property
    def model(self) -> AdditiveModel:
        """The same card on the link scale, for whatever judges a model."""
        printed = self.printed
        if printed.scale is None:
            intercept, effects = np.log(self.figures.intercept[0]), np.log(self.values)
        else:
            parts = np.array([-printed.scale.at_even_odds, 1.0]) / printed.scale.slope
            intercept, step = np.round(parts / _GRAIN) * _GRAIN
            effects = step * self.values
        profiles = tuple(self._profile(binning, effects) for binning in self.binnings)
        tables = self._tables(intercept, effects)
        return AdditiveModel(
            self.schema,
            printed.family,
            tables,
            profiles,
            target_name=printed.target,
            score_counts=self._counts(intercept),
            is_weighted=printed.is_weighted,
            weight_name=printed.weight_name,
        )

    def term_figures(self, values: np.ndarray) -> np.ndarray:
        """(rows, terms): the figure that applies to each row."""
        figures = np.hstack(list(self.figures.term_scores(values)))
        return figures if self.printed.scale is None else figures.astype(np.int64)

    def parts(self, rows: NewRows) -> pd.DataFrame:
        """What multiplies to each row's rate, or adds to its points."""
        names = [binning.name for binning in self.binnings]
        parts = pd.DataFrame(self.term_figures(rows.values), columns=names)
        if self.printed.base_rate is not None:
            parts.insert(0, BASE_RATE, self.printed.base_rate)
        return parts

    def score(self, rows: NewRows) -> np.ndarray:
        terms: Iterable[Any]
        if len(rows.values) == 1 and (quick := self.figures.for_one_row) is not None:
            terms = quick.terms(rows.values[0].tolist())
        else:
            terms = (term[:, 0] for term in self.figures.term_scores(rows.values))
        if self.printed.scale is not None:
            return np.array(sum(terms), np.int64, ndmin=1)
        base = self.figures.intercept[0] * np.exp(rows.offset)
        premium = np.atleast_1d(prod(terms, start=base.item() if len(base) == 1 else base))
        return premium if rows.exposure is None else premium * rows.exposure

    def table(self) -> pd.DataFrame:
        lines = self.printed.lines
        table = pd.DataFrame({name: [getattr(line, name) for line in lines] for name in COLUMNS})
        table = table.astype(dict.fromkeys(COLUMNS[2:], float))
        if self.printed.scale is not None:
            evidence = np.empty((len(table), 2))
            for at in self.printed.by_term().values():
                evidence[at] = _evidence(*table[["weight", "actual"]].to_numpy()[at].T)
            table = table.astype({"value": np.int64}).assign(woe=evidence[:, 0], iv=evidence[:, 1])
        is_changed = [line.is_changed for line in lines]
        if any(is_changed) or self.printed.changed:
            table = table.assign(fitted=[float(line.fitted) for line in lines], changed=is_changed)
        return table

    def _counts(self, intercept: float) -> ScoreCounts | None:
        """With the tables that were counted, unless a band has changed since."""
        counts, effects = self.printed.counts, np.array([x.effect for x in self.printed.lines])
        if (
            counts is None
            or counts.fingerprint.tolist() != [len(effects)]
            or np.isnan(effects).any()
        ):
            return counts
        return replace(counts, tables=self._tables(intercept, effects))

    def _tables(self, intercept: float, by_line: np.ndarray) -> Tables:
        mains, pairs = [], []
        for binning in self.binnings:
            values, axes, at = by_line[binning.line][..., None], binning.axes, binning.positions
            if len(at) == 1:
                mains.append(Main(axes[0], values))
            else:
                pairs.append(Pair((at[0], at[1]), (axes[0], axes[1]), values))
        return Tables(np.array([intercept]), tuple(mains), tuple(pairs))

    def _profile(self, binning: TermBinning, effects: np.ndarray) -> Profile:
        """A card knows weights by the band, so a band's entries share its weight evenly.

        If any band's is unknown, the others say nothing of how the rows were spread.
        """
        weights = np.array([line.weight for line in self.printed.lines])[binning.line]
        weight = np.nan_to_num(weights) / np.bincount(binning.line.ravel())[binning.line]
        share, flat = weight / (weight.sum() or 1.0), effects[binning.line].reshape(-1, 1)
        size = importance(flat - share.ravel() @ flat, share.ravel())
        return Profile(weight, share * (not np.isnan(weights).any()), None, size)


def _check_value(line: Line, is_points: bool) -> None:
    if not isfinite(line.value):
        raise line.refusal("Its value must be a finite number.")
    if is_points and (line.value % 1 or abs(line.value) > _MOST_POINTS):
        raise line.refusal(f"Points must be whole, and under a billion, not {line.value:g}.")
    if not is_points and line.value <= 0:
        raise line.refusal(f"A relativity must be positive, not {line.value:g}.")


def _evidence(weight: np.ndarray, bad_rate: np.ndarray) -> np.ndarray:
    """(bands, 2): the weight of evidence, and the band's part of the information value."""
    counts = np.where(weight == 0, 0.0, weight * np.array([1 - bad_rate, bad_rate]))
    # A band too thin to show its bad rate is left out, or the totals would give that away.
    totals = np.nansum(counts, axis=1, keepdims=True)
    if np.isnan(weight).any():
        totals *= np.nan
    # A band with one class alone would have infinite evidence, so it gets half a row of each.
    counts = counts + 0.5 * (counts.min(axis=0) < 1e-9 * weight)
    with np.errstate(invalid="ignore", divide="ignore"):
        good, bad = counts / totals
        woe = np.where(weight == 0, 0.0, np.log(good / bad))
    return np.column_stack([woe, np.where(weight == 0, 0.0, (good - bad) * woe)])
