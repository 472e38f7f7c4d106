"""The noise that a fixed term is judged by: a GLM's, unless the rows clearly reject that."""

from dataclasses import replace

import numpy as np
from scipy import stats

from glassformer.gam.fit import Gam
from glassformer.gam.inference.posterior import Posterior
from glassformer.gam.inference.validity import Limits

_LEVEL = 0.002  # of the tests that the noise has the family's form
_TOLERABLE = 0.2  # a variance that is short by this share gives 7% false alarms for 5%
_KNOWN = 1e9


def as_in_a_glm(
    gam: Gam, position: int, posterior: Posterior, limits: Limits, residual_df: float
) -> tuple[Gam, Posterior, float]:
    """The fit with its dispersion, the posterior with any sandwich, and the residual df."""
    objective = gam.objective
    if objective.clusters is not None:
        return gam, posterior, residual_df
    is_known = objective.family.has_known_dispersion and gam.dispersion == 1
    if limits.n_counted is not None and not gam.is_mixed:
        dispersion, is_known = _for_counts(gam, limits.n_counted)
        gam = replace(gam, dispersion=dispersion)
    needs_no_check = is_known and not np.ptp(objective.weight)
    if not needs_no_check and _is_clearly_noisier(gam, position, posterior):
        return gam, posterior, residual_df
    plain = replace(posterior, rows=replace(posterior.rows, meat=None))
    return gam, plain, _KNOWN if is_known else residual_df


def _for_counts(gam: Gam, n_counted: float) -> tuple[float, bool]:
    """Poisson's own dispersion, or else Pearson's, and whether it is the first."""
    curvature, spare = gam.point.curvature, len(gam.rows) - gam.edf - gam.edf_elsewhere
    own = curvature.sum() / n_counted
    pearson = float((gam.objective.gradient(gam.score)[:, 0] ** 2 / curvature).sum())
    # Its variance is a chi-square's only where counts are large.
    excess = (own / curvature).mean()
    df = 2 * spare / (2 + excess)
    if spare < 1 or stats.chi2.sf(pearson / own / spare * df, df) > _LEVEL:
        return own, True
    return pearson / spare, False


def _is_clearly_noisier(gam: Gam, position: int, posterior: Posterior) -> bool:
    """Whether the sandwich exceeds the model's variance by much, and by more than chance."""
    rows = posterior.rows.among(
        slice(posterior.coordinates.shape[0] * max(gam.score.shape[1] - 1, 1))
    )
    if rows.meat is None or not rows.meat.size:
        return False
    model = gam.dispersion * rows.information
    ratio = np.trace(np.linalg.pinv(model, hermitian=True) @ rows.meat) / len(model)
    # The ratio is a mean of squared residuals, weighted by the rows' leverage on this term.
    term, curvature = gam.terms[position], gam.point.curvature
    leverage = curvature * (term.placing.look_up(term.probes().tables) ** 2).sum(axis=1)
    squares = (gam.objective.gradient(gam.score) ** 2).sum(axis=1) / curvature + 1e-300
    df = 2 / (((leverage / leverage.sum()) ** 2).sum() * np.var(squares / squares.mean()) + 1e-9)
    return bool(ratio > 1 + _TOLERABLE and stats.chi2.sf(ratio * df, df) < _LEVEL)
