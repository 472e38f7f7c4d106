"""When bands and tests can be trusted and afforded, and what to say when not."""

from dataclasses import dataclass, replace

import numpy as np

from glassformer.data.grid.sample import Sample, Target
from glassformer.families.base import Family
from glassformer.families.objective import Objective
from glassformer.families.regression import Tweedie
from glassformer.gam.fit import Gam
from glassformer.gam.rows import MOST_JOINT_ENTRIES

CONSTANT = "A feature that does not vary cannot be tested."
UNTESTABLE = "Other terms can stand in for it, so it cannot be tested."
LONE_GROUP = "Its values set single groups apart, so its effect cannot be told from their noise."

FEWEST_DF = 15  # a variance from fewer clusters or spare rows is too uncertain for Student's t
FEWEST_GROUPS = 3  # the difference between two is all that shows their noise
FEWEST_EVENTS = 10  # the usual rule for one coefficient
_MOST_GROUPS_CORRECTED = 2000  # with more, the correction is not worth its two passes over the rows
_TOO_FEW_ROWS = "There are too few independent rows for so many terms."
_KNOWN = 1e9  # the df of a dispersion that is not estimated


class NotValid(Exception):
    """No term can have a band or a p-value. The message is the reason."""


@dataclass(frozen=True)
class Limits:
    columns: int
    """How many the sandwich's design may have."""
    n_clusters: int | None
    looks_summed: bool
    """Whether each row may be a cell of a summed table, with much exposure in few residuals."""
    n_counted: float | None
    """The total of a target that is a Poisson count."""
    sums_trials: bool
    """Whether rows are independent, and each has the evidence of several trials."""
    has_few_groups: bool
    """Whether the sandwich takes a small-sample correction, which gives each term its own df."""
    has_fixed: bool
    """Fixed terms have a GLM's band and test, however small the study."""
    scarcity: str
    """Why only those have, if events are few."""

    @classmethod
    def of(cls, family: Family, sample: Sample, insist: bool) -> "Limits":
        target = sample.target
        n_clusters = None if target.clusters is None else len(np.unique(target.clusters))
        if n_clusters is not None and n_clusters < FEWEST_GROUPS:
            raise NotValid(f"A test needs {FEWEST_GROUPS} groups, and the rows have {n_clusters}.")
        (n_events, which), counts = family.events(target.value), _poisson_counts(family, target)
        if counts is not None and n_events > len(sample) / 2:  # a few cells, of many events each
            n_events = int(counts.sum())
        if (trials := family.trials(target.exposure)) is not None:
            n_events = round(min(trials @ target.value, trials @ (1 - target.value)))
        scarcity = f"Fewer than {FEWEST_EVENTS} rows {which}." * (n_events < FEWEST_EVENTS)
        has_fixed = any(feature.role == "fixed" for feature in sample.features)
        if scarcity and not (has_fixed and n_events):
            raise NotValid(scarcity)
        total = None if counts is None else float(counts.sum())
        return cls(
            _columns(family, sample, insist),
            n_clusters,
            _looks_summed(family, target, counts),
            total,
            trials is not None and trials.max() > 1 and n_clusters is None,
            target.groups is not None and (n_clusters or 0) <= _MOST_GROUPS_CORRECTED,
            has_fixed,
            scarcity,
        )

    def residuals(self, gam: Gam) -> tuple[Gam, float, bool]:
        """The fit with its dispersion, the residual degrees of freedom, and whether those are too
        few for a sandwich. The noise then has the family's form, as in a quasi-likelihood GLM."""
        if (found := self._by_the_family(gam)) is not None:
            return found
        left, is_small = self._rows_left(gam), self._is_small(gam)
        needs_rows = not gam.objective.family.has_known_dispersion and self.n_counted is None
        if is_small and (not self.has_fixed or (needs_rows and left < 0.99)):
            raise NotValid(_TOO_FEW_ROWS)
        if self.n_clusters is None:
            return gam, max(left, 1.0), is_small
        return gam, float(np.clip(left, 1, self.n_clusters - 1)), False

    def withheld(self, gam: Gam, position: int) -> str:
        """Why this one term can have no band or test, if it cannot."""
        if self.has_few_groups and _rests_on_lone_groups(gam, position):
            return LONE_GROUP
        if gam.terms[position].is_fixed:
            return ""
        is_small = self._is_small(gam) and self._by_the_family(gam) is None
        return self.scarcity or (_TOO_FEW_ROWS if is_small else "")

    def _rows_left(self, gam: Gam) -> float:
        effect = 1.0 if self.has_few_groups else gam.design_effects.mean()
        return min(gam.objective.weight.sum(), len(gam.rows)) / effect - gam.edf - gam.edf_elsewhere

    def _is_small(self, gam: Gam) -> bool:
        left, has_many_levels = self._rows_left(gam), any(x.placing.is_diagonal for x in gam.terms)
        return left < FEWEST_EVENTS or (left < gam.edf + gam.edf_elsewhere and not has_many_levels)

    def _by_the_family(self, gam: Gam) -> tuple[Gam, float, bool] | None:
        """As `residuals`, for rows that each sum many events or trials."""
        objective, used = gam.objective, gam.edf + gam.edf_elsewhere
        spare, ample = len(gam.rows) - used, max(60, used)
        if self.sums_trials:
            score, per_trial = objective.base + gam.score, objective.weight / objective.y[:, 1]
            dispersion, df = objective.family.overdispersion(objective.y, score, used)
            return gam, min(df, _KNOWN), spare < ample or (dispersion == 1 and _is_even(per_trial))
        if not self.looks_summed or self._rows_left(gam) >= ample:
            return None
        if not (choices := self._for_cells(gam, spare)):
            return None
        dispersion, df = max(choices)
        return replace(gam, dispersion=dispersion), df, True

    def _for_cells(self, gam: Gam, spare: float) -> list[tuple[float, float]]:
        """Counts are at least as noisy as Poisson's, so they need no cell to spare."""
        curvature = gam.point.curvature
        choices = [] if self.n_counted is None else [(curvature.sum() / self.n_counted, _KNOWN)]
        if spare >= 3:
            pearson = (gam.objective.gradient(gam.score)[:, 0] ** 2 / curvature).sum()
            choices.append((pearson / spare, spare))
        return choices


def require_noise(objective: Objective, score: np.ndarray | None, has_fixed: bool = False) -> None:
    if not objective.scale:
        raise NotValid("The target does not vary.")
    if score is None or not objective.family.has_known_dispersion:
        return
    tosses = 4 * objective.curvature(score).sum() * score.shape[1]  # of a fair coin
    if tosses < (1 if has_fixed else 8):
        raise NotValid("The features separate the classes, so the effects have no finite size.")


def _rests_on_lone_groups(gam: Gam, position: int) -> bool:
    """Whether it varies only in one group, or has levels of which no two groups share any."""
    groups = np.unique(np.asarray(gam.objective.clusters), return_inverse=True)[1]
    for j in gam.terms[position].features:
        place = gam.rows.entry[:, j] + gam.rows.fraction[:, j]
        low, high = np.full(groups.max() + 1, np.inf), np.full(groups.max() + 1, -np.inf)
        np.minimum.at(low, groups, place)
        np.maximum.at(high, groups, place)
        usual = np.median(low)
        if np.count_nonzero((low != usual) | (high != usual)) == 1:
            return True
        if gam.rows.axes[j].n_levels and (low == high).all() and len(np.unique(low)) == len(low):
            return True
    return False


def _columns(family: Family, sample: Sample, insist: bool) -> int:
    """At least three shapes a feature to fit and three to test, so that a U or an S is seen."""
    n_free, least = max(family.n_scores - 1, 1), 6 * len(sample.features)
    allowance = 2.5 if insist else 1
    if least * n_free > allowance * MOST_JOINT_ENTRIES:
        advice = " Pass bands=True." if least * n_free <= 2.5 * MOST_JOINT_ENTRIES else ""
        raise NotValid(f"There are too many features and classes to test.{advice}")
    side = allowance * min(MOST_JOINT_ENTRIES, np.sqrt(2e11 / len(sample)))  # seconds of arithmetic
    return max(int(side / n_free), least)


def _poisson_counts(family: Family, target: Target) -> np.ndarray | None:
    """The rows' totals, if they are Poisson counts with no weights of their own."""
    exposure = 1.0 if target.exposure is None else target.exposure
    if family != Tweedie(1.0) or not _is_even(target.weight / exposure):
        return None
    totals = target.value * exposure
    return totals if np.allclose(totals, totals.round(), rtol=1e-12, atol=1e-9) else None


def _looks_summed(family: Family, target: Target, counts: np.ndarray | None) -> bool:
    if target.clusters is not None or family.has_known_dispersion:
        return False
    if target.exposure is not None or (counts is not None and counts.mean() >= 5):
        return True
    return family.valid_range[0] == 0 and not (_is_even(target.weight) and _is_even(target.offset))


def _is_even(amounts: np.ndarray) -> bool:
    return bool(np.ptp(amounts) <= 1e-9 * abs(amounts.max()))
