"""How far each old figure may be from today's truth: the prior variance of its change.

It has two parts. One is the old figure's own error. The other is real change, which may be in
every band, in one term or in one band. Each of those gets the variance that the marginal
likelihood favours, if the evidence is clear, so the prior has heavy tails.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from glassformer.gam.likelihood import Likelihood, solve_penalised

# Limited fluctuation: if nothing has changed, a row's move has this deviation. Moves of 10% are
# then rare, with room for a scorecard's rounding and for old limits that are optimistic.
_FLUCTUATION = 0.035
# In nats, beyond the log of the number of like candidates. With no real change the gain passes the
# first one time in 13, and the second one time in 400.
_HINT, _PROOF = 1.0, 4.0
# The deviation of a figure that was never fitted: it is right within a factor of two or so. Many
# such figures in a term show their own deviation, which may be some times more or less.
_GUESS, _LOG_SPREAD_OF_GUESS = 0.3, 0.7
_VARIANCES = np.geomspace(0.003, 3, 121) ** 2  # from too small to print, to twentyfold


class Prior(NamedTuple):
    """Each line's variance."""

    believed: np.ndarray
    """With all of the old error. The limits come from this."""
    allowed: np.ndarray
    """With as much of it as keeps the card steady. The figures come from this."""


class _Finding(NamedTuple):
    evidence: float
    """In nats, less what the best of so many candidates gains by chance."""
    variance: float

    @property
    def belief(self) -> float:
        return float(np.clip((self.evidence - _HINT) / (_PROOF - _HINT), 0, 1))


@dataclass(frozen=True, eq=False)
class Doubt:
    """What is known of the old figures before the new rows are weighed."""

    sampling: np.ndarray
    """The variance that each had from the rows that fitted it."""
    typed: np.ndarray
    """The square of each one's distance from the fitted one."""
    is_guess: np.ndarray
    """Whether no fit had rows for its band."""
    excess: float
    """The share of `sampling` beyond what a fit to the new rows alone would have."""


def learn_prior(
    rows: Likelihood, caution: float, spread: np.ndarray, doubt: Doubt, terms: Sequence[slice]
) -> Prior:
    """A change must show through `caution` times the noise. `spread` is the covariance, over the
    rows, of what each coefficient adds to the score."""
    noisier = Likelihood(rows.information / caution, rows.pull / caution)
    by_hand = doubt.typed + _of_guesses(noisier, doubt, terms)
    known = doubt.sampling + by_hand
    change, belief = np.zeros(len(known)), np.zeros(len(known))
    for group, finding in _changes(noisier, known, terms):
        change[group] += finding.belief * finding.variance
        belief[group] = np.maximum(belief[group], finding.belief)
    # Steadiness must not leave a card worse than a fresh fit, nor hold back a real change.
    steady = _steady_share(rows, spread, doubt.sampling)
    counted = 1 - (1 - steady) * (1 - doubt.excess) * (1 - belief)
    return Prior(known + change, counted * doubt.sampling + by_hand + change)


def covariance(rows: Likelihood, variance: np.ndarray) -> np.ndarray:
    """The posterior's, under a prior of these variances."""
    root = np.sqrt(variance)
    return root[:, None] * solve_penalised(root[:, None] * rows.information * root, np.diag(root))


def _steady_share(rows: Likelihood, spread: np.ndarray, sampling: np.ndarray) -> float:
    """The most of the old error that can count, before chance alone moves rows too far."""
    root = np.sqrt(sampling)
    strengths, directions = np.linalg.eigh(root[:, None] * rows.information * root)
    strengths, directions = strengths.clip(min=0), root[:, None] * directions
    # Each direction's pull varies with the new rows' noise, and with the old error.
    by_chance = strengths * (1 + strengths) * ((spread @ directions) * directions).sum(axis=0)

    def overshoot(share: float) -> float:
        return float(by_chance @ (share / (1 + share * strengths)) ** 2 - _FLUCTUATION**2)

    return 1.0 if overshoot(1.0) <= 0 else float(scipy.optimize.brentq(overshoot, 0, 1))


def _of_guesses(rows: Likelihood, doubt: Doubt, terms: Sequence[slice]) -> np.ndarray:
    """Each line's variance for being a guess."""
    variance = np.where(doubt.is_guess, _GUESS**2, 0.0)
    surprise = (np.log(np.sqrt(_VARIANCES) / _GUESS) / _LOG_SPREAD_OF_GUESS) ** 2 / 2
    for term in terms:
        if len(lines := term.start + np.flatnonzero(doubt.is_guess[term])):
            variance[lines] = 0
            own = _unexplained(rows, doubt.sampling + doubt.typed + variance).among(lines)
            variance[lines] = _VARIANCES[(_gains(own) - surprise).argmax()]
    return variance


def _changes(
    rows: Likelihood, known: np.ndarray, terms: Sequence[slice]
) -> list[tuple[slice, _Finding]]:
    """The clearest change is taken first, so that one band's is not spread over all."""
    found: list[tuple[slice, _Finding]] = []

    def beside(others: Sequence[tuple[slice, _Finding]]) -> Likelihood:
        variance = known.copy()
        for group, finding in others:
            variance[group] += finding.belief * finding.variance
        return _unexplained(rows, variance)

    while True:
        taken = [group for group, _ in found]
        rest = (x for x in _candidates(beside(found), terms) if x[0] not in taken)
        best = max(rest, key=lambda each: each[1].evidence, default=None)
        if best is None or not best[1].belief:
            break
        found.append(best)
    # A wide group may have been credited with what a later, narrower one explains.
    for k, (group, _) in enumerate(found):
        if group.stop - group.start > 1:
            n_alike = len(terms) if group in terms else 1
            found[k] = group, _weigh(beside(found[:k] + found[k + 1 :]).among(group), n_alike)
    return found


def _candidates(rows: Likelihood, terms: Sequence[slice]) -> Iterator[tuple[slice, _Finding]]:
    n_lines = len(rows.pull)
    lines = [slice(k, k + 1) for k in range(n_lines)]
    for groups in (lines, terms, [slice(0, n_lines)]):
        yield from ((group, _weigh(rows.among(group), len(groups))) for group in groups)


def _weigh(rows: Likelihood, n_alike: int) -> _Finding:
    """The evidence for one more variance on each of these lines."""
    # With a half-normal prior on the whole change: one risk may double, but hardly all of them.
    gains = _gains(rows) - len(rows.pull) * _VARIANCES / 2
    return _Finding(float(gains.max() - np.log(n_alike)), float(_VARIANCES[gains.argmax()]))


def _gains(rows: Likelihood) -> np.ndarray:
    """What each of the variances adds to the log marginal likelihood."""
    information, directions = np.linalg.eigh(rows.information)
    spread = 1 + np.outer(_VARIANCES, information.clip(min=0))
    fit = np.outer(_VARIANCES, (rows.pull[:, 0] @ directions) ** 2) / spread
    return (fit - np.log(spread)).sum(axis=1) / 2


def _unexplained(rows: Likelihood, variance: np.ndarray) -> Likelihood:
    """That of a further change, with one of these variances integrated out."""
    taken = rows.information @ covariance(rows, variance)
    return Likelihood(rows.information - taken @ rows.information, rows.pull - taken @ rows.pull)
