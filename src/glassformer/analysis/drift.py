"""Drift from the training rows: PSI, unseen shares and the shift in each effect."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, chdtri

from glassformer.analysis.evaluation import NO_ROWS, measure_segments
from glassformer.analysis.frames import feature_values, with_pairs_split
from glassformer.analysis.given import Given, Part, target_of
from glassformer.analysis.period_estimates import estimates_by_period
from glassformer.analysis.reference_bins import ReferenceBins
from glassformer.analysis.segments import AnyBins, By, Segmented, Segments
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing
from glassformer.data.frames.names import Name
from glassformer.families.base import ScoredRows
from glassformer.families.batches import Batches
from glassformer.model.histograms import Histogram
from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Tables

SCORE = "score"
NOTABLE_PSI, LARGE_PSI = 0.1, 0.25
WHOLE = -1
"""In the place of a period's position: all of them together."""
_MOST_PERIODS = 2000
FIGURES = ["psi", "unseen", "out_of_range", "score_shift"]

_NOT_COUNTED = "The counts of the score at fit were not saved, so it has no PSI."
_OTHER_TABLES = "The terms have changed since the score was counted, so it has no PSI."
_NO_WEIGHTS = "The weights of its bands at fit are not known, so it has no PSI and no shift."
_RANDOM = "New levels of a random term are expected, so it has no PSI."
_BEFORE_EDITS = "The PSI and the range are those of the score before the edits."


class Measured(NamedTuple):
    table: pd.DataFrame
    """Every period has the same lines, and the score's come last."""
    watched: list["Line"]
    shares: list[list[np.ndarray]]
    """By period and line: those of the weight in each of the reference's bins."""
    p_values: np.ndarray
    """(periods, lines): of each PSI, if the rows are independent."""
    estimates: dict[int, dict[str, float]]
    """By the period's position: its measures with their limits, and its counts."""


def measure_drift(given: Given, by: Sequence[By], bins: AnyBins, with_limits: bool) -> Measured:
    model, watch = given.model, _Watch(given.model)
    segments, given = Segments.of(given, by, bins)
    with given.shelf() as shelf:
        scored, whole = Segmented(model.family, shelf), Batches(model.family, shelf)
        for part in given.parts():
            periods = segments.codes(part.frame)
            if len({*watch.sums, *pd.unique(periods)}) > _MOST_PERIODS:
                raise InputError(
                    f"{listing(segments.names)} gives over {_MOST_PERIODS:,} periods. "
                    "Band it with `bins`: dates by day, week, month, quarter or year."
                )
            score = watch.add(part, periods)
            if given.outcomes and (known := given.outcomes(part.frame)):
                at = pd.Index(part.frame.index).isin(known.frame.index)
                roles = model.schema.roles if with_limits else model.schema.roles.at_predict
                rows = ScoredRows(model.family, target_of(known, roles), score[at])
                scored.add(periods[at], rows)
                if with_limits and by:
                    whole.add(rows)
        codes = segments.shown(watch.sums)
        frame = pd.concat([watch.frame(code) for code in codes], ignore_index=True)
        if scored.batches:
            is_score = np.tile([line.is_score for line in watch.lines], len(codes))
            frame = _with_measures(frame, is_score, *measure_segments(scored, codes, False))
        batches = {k: scored.batches[x] for k, x in enumerate(codes) if x in scored.batches}
        batches |= {WHOLE: whole} if len(batches) > 1 else {}
        estimates = estimates_by_period(batches) if with_limits else {}
    p_values = frame.pop("p_value").to_numpy(float).reshape(len(codes), -1)
    frame = frame.set_axis(segments.index(codes, *watch.levels))
    return Measured(frame, watch.lines, list(map(watch.shares, codes)), p_values, estimates)


@dataclass(frozen=True, eq=False)
class Line:
    """One row of a period: a part of one score, or all of it."""

    name: Name
    column: int
    reference: ReferenceBins | None
    mean: float
    """At fit."""
    note: str = ""
    feature: int | None = None
    is_score: bool = False


class _Watch:
    """Sums by period, of which no row is kept."""

    def __init__(self, model: AdditiveModel) -> None:
        self.model, self.counted = model, counted_tables(model)
        self.lines = _lines(model, self.counted)
        self.sums: dict[int, np.ndarray] = {}
        self._ends: np.ndarray = np.empty(0, int)
        self._unit = 0.0

    @property
    def levels(self) -> list[pd.Index]:
        taken = {line.name for line in self.lines if not line.is_score}
        own = SCORE
        while own in taken:  # as with the other names that a model keeps for itself
            own += " (feature)"
        names = [own if x.name == SCORE and not x.is_score else x.name for x in self.lines]
        levels, labels = [pd.Index(names, name="feature")], self.model.family.score_labels
        if labels:
            levels.append(pd.Index([labels[line.column] for line in self.lines], name="class"))
        return levels

    def add(self, part: Part, codes: np.ndarray) -> np.ndarray:
        """Count a chunk, and give its score."""
        model, values = self.model, part.values
        self._unit = self._unit or float(part.target.weight.max())
        weight = part.target.weight / self._unit
        present, period = np.unique(codes, return_inverse=True)

        def by_period(*amounts: np.ndarray) -> np.ndarray:
            return np.column_stack([np.bincount(period, each) for each in amounts])

        parts = feature_values(model, values, part.target.offset)
        intercept, score = parts.pop("intercept"), np.zeros((len(values), model.family.n_scores))
        score = as_counted = sum(parts.values(), score)
        if self.counted is not None and self.counted is not model.tables:
            as_counted = score + self.counted.score(values) - model.tables.score(values)
        found = [by_period(np.ones(len(values)), weight, weight**2)]
        any_unseen = np.zeros(len(values), bool)
        for line in self.lines:
            own = read = (score if line.is_score else parts[line.name])[:, line.column]
            if line.is_score or line.feature is not None:
                read = as_counted[:, line.column] if line.is_score else values[:, line.feature]
            bins, unseen, beyond = (
                line.reference.read(read) if line.reference else (0, False, np.nan)
            )
            any_unseen = any_unseen | unseen
            amounts = (weight * x for x in (any_unseen if line.is_score else unseen, beyond, own))
            size = len(line.reference.expected) if line.reference else 1
            counts = np.bincount(period * size + bins, weight, len(present) * size)
            found.append(np.hstack([by_period(*amounts), counts.reshape(-1, size)]))
        self._ends = np.cumsum([each.shape[1] for each in found[:-1]])
        for code, sums in zip(present.tolist(), np.hstack(found), strict=True):
            self.sums[code] = self.sums.get(code, 0.0) + sums
        return score + intercept

    def shares(self, code: int) -> list[np.ndarray]:
        if code not in self.sums:
            return []
        (_, weight, _), *by_line = np.split(self.sums[code], self._ends)
        return [sums[3:] / weight for sums in by_line]

    def frame(self, code: int) -> pd.DataFrame:
        if code not in self.sums:
            empty = dict.fromkeys(FIGURES, np.nan) | {
                "rows": 0,
                "note": f"{NO_ROWS.capitalize()}.",
                "p_value": np.nan,
            }
            return pd.DataFrame([empty] * len(self.lines))
        (n_rows, weight, squares), *by_line = np.split(self.sums[code], self._ends)
        sizes = max(float(x.rows.sum()) for x in self.model.profiles), weight**2 / squares
        records = []
        for line, sums in zip(self.lines, by_line, strict=True):
            (unseen, beyond, mean), shares = np.split(sums / weight, [3])
            psi, p_value, note = np.nan, np.nan, line.note
            if line.reference is not None:
                psi = line.reference.psi(shares, *sizes)
                p_value, of_chance = _by_chance(line.reference, psi, *sizes)
                note = f"{note} {of_chance}".strip()
            records.append((psi, unseen, beyond, mean - line.mean, int(n_rows), note, p_value))
        return pd.DataFrame(records, columns=[*FIGURES, "rows", "note", "p_value"])


def _lines(model: AdditiveModel, tables: Tables | None) -> list[Line]:
    """The features, any offset and remainder, and the score; each with all its columns."""
    counts, columns, means = model.score_counts, range(model.family.n_scores), _means_at_fit(model)
    histograms: dict[Any, Sequence[Histogram]] = {} if counts is None else dict(counts.histograms)
    lines, mains = [], model.terms[: len(model.schema.features)]
    for j, main in enumerate(mains):
        if main.features[0].role == "random":
            lines += [Line(main.name, k, None, means[main.name][k], _RANDOM) for k in columns]
            continue
        reference = ReferenceBins.of_main(main)
        is_known = main.profile.histogram or not len(main.table.axes[0].knots)
        note = "" if is_known else "The range at fit is not known."
        note = note if main.profile.share.any() else _NO_WEIGHTS
        lines += [Line(main.name, k, reference, means[main.name][k], note, j) for k in columns]
    notes: dict[Name, str] = defaultdict(lambda: _NOT_COUNTED if counts is None else "")
    if tables is None and counts is not None:
        notes[SCORE] = _OTHER_TABLES
        del histograms[SCORE]
    elif model.edits and tables is not None and tables is not model.tables:
        notes[SCORE] = _BEFORE_EDITS
    others = [*list(means.items())[len(mains) :], (SCORE, np.sum(list(means.values()), axis=0))]
    for name, mean in others:
        references = dict(enumerate(map(ReferenceBins.of_score, histograms.get(name, ()))))
        lines += [
            Line(name, k, references.get(k), mean[k], notes[name], is_score=name == SCORE)
            for k in columns
        ]
    return lines


def _means_at_fit(model: AdditiveModel) -> dict[Name, np.ndarray]:
    """Of each part of the score but the intercept, with the features first."""
    shares = (
        x.share.ravel() if x.share.any() else np.full(x.share.size, np.nan) for x in model.profiles
    )
    means = {x.name: share @ x.table.flat for x, share in zip(model.terms, shares, strict=True)}
    means, counts = with_pairs_split(model, means), model.score_counts
    for name, part in (("offset", model.schema.roles.offset), ("remainder", model.remainder)):
        if part is not None:
            found = np.full(1, np.nan) if counts is None else counts.means.get(name, np.zeros(1))
            means[name] = np.broadcast_to(found, model.family.n_scores)
    return means


def counted_tables(model: AdditiveModel) -> Tables | None:
    """The tables whose score was counted: the model's, or those before some of its edits."""
    counts, tables = model.score_counts, model.tables
    if counts is None or ("remainder" in counts.means) != (model.remainder is not None):
        return None
    if counts.tables is not None:
        return counts.tables
    for edit in reversed(model.edits):
        if counts.were_counted_with(tables):
            return tables
        tables = tables.with_values(edit.position, edit.before)
    return tables if counts.were_counted_with(tables) else None


def _by_chance(
    reference: ReferenceBins, psi: float, n_fit: float, n_new: float
) -> tuple[float, str]:
    """With no drift, the PSI is about chi-squared times the sum of one over each number of rows."""
    df, unit = max(np.count_nonzero(reference.expected) - 1, 1), 1 / n_fit + 1 / n_new
    usual = chdtri(df, 0.05) * unit
    words = f"With so few rows, chance alone gives a PSI of up to {usual:.2g}."
    return float(chdtrc(df, max(psi, 0.0) / unit)), words * bool(NOTABLE_PSI <= psi <= usual)


def _with_measures(
    frame: pd.DataFrame, is_score: np.ndarray, measures: pd.DataFrame, reasons: Sequence[str]
) -> pd.DataFrame:
    """They go on each period's rows for the score."""
    places = np.flatnonzero(is_score)
    period = np.arange(len(measures)).repeat(len(places) // len(measures))
    n_rows, n_known = frame["rows"].to_numpy()[places], measures["rows"].to_numpy()[period]
    said = list(map(_of_measures, n_rows, n_known, (reasons[k] for k in period.tolist())))
    frame.loc[places, "note"] = (frame.loc[places, "note"] + " " + said).str.strip()
    measures = measures.rename(columns={"rows": "rows_with_target"})
    return frame.join(measures.iloc[period].set_axis(places))


def _of_measures(n_rows: int, n_known: int, reason: str) -> str:
    if not n_known:
        return "No row has a target yet." if n_rows else ""
    some = f"The measures are of the {counted(n_known, 'row')} with a target. " * bool(
        n_known < n_rows
    )
    return some + (reason and f"{reason}.")
