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

FEWEST_DF = 15  # a variance from fewer clusters or spare rows is too uncertain for Student's t
FEWEST_EVENTS = 10  # the usual rule for one coefficient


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

    @classmethod
    def of(cls, family: Family, sample: Sample, insist: bool) -> "Limits":
        target = sample.target
        n_clusters = None if target.clusters is None else len(np.unique(target.clusters))
        if n_clusters is not None and n_clusters < FEWEST_DF:
            raise NotValid(f"There are {n_clusters} groups, and a test needs {FEWEST_DF}.")
        (n_events, which), counts = family.events(target.value), _poisson_counts(family, target)
        if counts is not None and n_events > len(sample) / 2:  # a few cells, of many events each
            n_events = int(counts.sum())
        if (trials := family.trials(target.exposure)) is not None:
            n_events = round(min(trials @ target.value, trials @ (1 - target.value)))
        if n_events < FEWEST_EVENTS:
            raise NotValid(f"Fewer than {FEWEST_EVENTS} rows {which}.")
        total = None if counts is None else float(counts.sum())
        return cls(
            _columns(family, sample, insist),
            n_clusters,
            _looks_summed(family, target, counts),
            total,
            trials is not None and trials.max() > 1 and n_clusters is None,
        )

    def residuals(self, gam: Gam) -> tuple[Gam, float, bool]:
        """The fit with its dispersion, the residual degrees of freedom, and whether those are too
        few for a sandwich. The noise then has the family's form, as in a quasi-likelihood GLM."""
        used, n_rows = gam.edf + gam.edf_elsewhere, len(gam.rows)
        if self.sums_trials:
            y, score = gam.objective.y, gam.objective.base + gam.score
            dispersion, df = gam.objective.family.overdispersion(y, score, used)
            return gam, min(df, 1e9), n_rows - used < max(60, used) or dispersion == 1
        left = min(gam.objective.weight.sum(), n_rows) / gam.design_effects.mean() - used
        if (
            self.looks_summed
            and left < max(60, used)
            and (choices := self._for_cells(gam, n_rows - used))
        ):
            dispersion, residual_df = max(choices)
            return replace(gam, dispersion=dispersion), residual_df, True
        if left < FEWEST_EVENTS or (
            left < used and not any(x.placing.is_diagonal for x in gam.terms)
        ):
            raise NotValid("There are too few independent rows for so many terms.")
        return gam, left if self.n_clusters is None else min(left, self.n_clusters - 1), False

    def _for_cells(self, gam: Gam, spare: float) -> list[tuple[float, float]]:
        """Counts are at least as noisy as Poisson's, so they need no cell to spare."""
        curvature = gam.point.curvature
        choices = [] if self.n_counted is None else [(curvature.sum() / self.n_counted, 1e9)]
        if spare >= 3:
            pearson = (gam.objective.gradient(gam.score)[:, 0] ** 2 / curvature).sum()
            choices.append((pearson / spare, spare))
        return choices


def require_noise(objective: Objective, score: np.ndarray | None) -> None:
    if not objective.scale:
        raise NotValid("The target does not vary.")
    if score is None or not objective.family.has_known_dispersion:
        return
    if objective.curvature(score).sum() * score.shape[1] < 2:  # eight tosses of a fair coin
        raise NotValid("The features separate the classes, so the effects have no finite size.")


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
    return bool(np.allclose(amounts, amounts[0], rtol=1e-9, atol=0))
