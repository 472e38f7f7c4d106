"""Which way each feature has moved since the fit, and what that does to the prediction."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.drift import Line
from glassformer.analysis.drift_periods import Drift
from glassformer.analysis.waterfall import without_dust
from glassformer.common.messages import short
from glassformer.model.terms import Term

_CLEAR_WAY = 0.04  # by this much, a new row is likelier to lie on one side of an old one
_MOST_NAMES = 3


@dataclass(frozen=True, eq=False)
class Changes:
    """What each line's shift alone would do to the prediction of a typical training row."""

    shifts: np.ndarray
    sizes: np.ndarray
    """Both are (periods, lines)."""
    is_relative: bool
    subject: str


@dataclass(frozen=True, eq=False)
class Move:
    """One feature's spread, or the score's, at fit and in one period."""

    name: str
    period: int
    line: int
    psi: float
    bands: list[tuple[str, float, float]]
    """Each one's name, and its share at fit and now."""
    words: str
    change: float
    is_relative: bool
    subject: str
    is_score: bool
    is_time: bool


def prediction_changes(drift: Drift) -> Changes:
    model, family = drift.model, drift.model.family
    size = max(profile.importance for profile in model.profiles)
    shifts = without_dust(drift.grid("score_shift").astype(float), size)
    if family.has_own_baseline:
        what = "hazard" if family.ties_rows else "odds of a higher class"
        return Changes(shifts, np.expm1(shifts), True, f"the {what}")
    start = model.tables.intercept + np.nan_to_num([x.mean for x in drift.watched if x.is_score])
    scores = start + shifts.reshape(-1, family.n_scores)
    before, after = (family.predict(x)[:, -family.n_scores :] for x in (start[None], scores))
    # An amount that can be near zero or below it has no change in per cent.
    if family.link.ratio is None and start[0] <= sum(x.importance for x in model.profiles):
        return Changes(shifts, shifts, False, "the prediction")
    subject = "probability" if family.valid_range == (0, 1) else "prediction"
    sizes = (after / before - 1).reshape(shifts.shape)
    return Changes(shifts, sizes, True, f"a typical row's {subject}")


def moves_of(drift: Drift, has_drifted: np.ndarray) -> list[Move]:
    """From the largest down: each in the period where it drifted most, or else in the latest."""
    psi, changes = drift.grid("psi").astype(float), prediction_changes(drift)
    latest, n_scores = (
        int(np.flatnonzero(drift.grid("rows")[:, 0])[-1]),
        drift.model.family.n_scores,
    )
    found = []
    for first in range(0, len(drift.watched), n_scores):
        own = slice(first, first + n_scores)
        worst = np.where(has_drifted[:, own], psi[:, own], 0).max(axis=1)
        period = int(worst.argmax()) if worst.any() else latest
        moved = np.nan_to_num(np.abs(changes.sizes[period, own])) + 1e9 * has_drifted[period, own]
        if np.isfinite(psi[period, line := first + int(moved.argmax())]):
            found.append(_move(drift, changes, period, line))
    return sorted(found, key=lambda x: (not has_drifted[x.period, x.line], -x.psi))


def _move(drift: Drift, changes: Changes, period: int, at: int) -> Move:
    line, model = drift.watched[at], drift.model
    assert line.reference is not None
    term = None if line.feature is None else model.terms[line.feature]
    names, n_ordered = _bands(line, term)
    before, now = (x[list(names)] for x in (line.reference.expected, drift.shares[period][at]))
    bands = list(zip(names.values(), before.tolist(), now.tolist(), strict=True))
    band, old, new = max(bands, key=lambda x: x[2] - x[1])
    words = f"{_way(before[:n_ordered], now[:n_ordered])}{band!r} has {new:.1%}, against {old:.1%}"
    of_class = f" of {labels.class_label(model, line.column)}" if model.family.score_labels else ""
    return Move(
        f"The {line.name}" if term is None else str(line.name),
        period,
        at,
        float(drift.grid("psi")[period, at]),
        [x for x in bands if x[1] or x[2]],
        f"{words} at fit.",
        float(changes.sizes[period, at]),
        changes.is_relative,
        changes.subject + of_class,
        line.is_score,
        term is not None and term.features[0].origin.kind == "date",
    )


def _way(before: np.ndarray, now: np.ndarray) -> str:
    if len(before) < 2 or not before.any() or not now.any():
        return ""
    before, now = before / before.sum(), now / now.sum()
    lead = now @ (2 * before.cumsum() - before - 1)
    return "" if abs(lead) < _CLEAR_WAY else f"It has moved {'up' if lead > 0 else 'down'}: "


def _bands(line: Line, term: Term | None) -> tuple[dict[int, str], int]:
    """Each bin's name, in the order to show them, and how many of the first lie along a scale."""
    assert line.reference is not None
    histogram, bins, names = line.reference.histogram, line.reference.bins, {}
    if histogram is not None:
        cuts = [
            np.format_float_positional(x, 3, fractional=False, trim="-")
            if term is None
            else labels.value_label(term.features[0], x)
            for x in histogram.edges[1:-1]
        ]
        middle = [f"{low} to under {high}" for low, high in pairwise(cuts)]
        ranges = [f"under {cuts[0]}", *middle, f"from {cuts[-1]}"] if cuts else ["within its range"]
        names = dict(enumerate([*ranges, "beyond its range"]))
    if term is None or bins is None:
        return names, len(names) - 1
    feature, axis = term.sides[0]
    entries = [*labels.entry_labels(feature, axis)[: axis.missing], "missing", "an unseen level"]
    members: dict[int, list[str]] = {}
    for entry in range(len(axis.knots) * bool(names), axis.size):
        members.setdefault(int(bins[entry]), []).append(entries[entry])
    n_ordered = len(names) - 1 if names else len(set(bins[: len(axis.places)]))
    return names | {k: _joined(own) for k, own in members.items()}, n_ordered


def _joined(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
    return ", ".join(short(name, 80) for name in names[:_MOST_NAMES]) + more
