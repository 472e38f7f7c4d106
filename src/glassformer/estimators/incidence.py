"""`cumulative_incidence` and its plot."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from glassformer.analysis.incidence import check_causes, incidence
from glassformer.analysis.survival_curves import Curves
from glassformer.common.arguments import check_flag
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.frame import as_frame
from glassformer.data.grid.counts import read_counts
from glassformer.data.grid.sample import at_most
from glassformer.families.survival.family import Survival
from glassformer.model.model import AdditiveModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SURVIVAL = "survival"
_PLOTTED_ROWS, _PLOTTED_TIMES = 10_000, 200  # the mean is then within half a percentage point


def cumulative_incidence(
    causes: Mapping[Any, Any], X: Any, times: Any, *, survival: bool = False
) -> pd.DataFrame:
    """Each row's chance of each competing cause by each time.

    Parameters
    ----------
    causes : dict
        A fitted survival model for each cause, by name. All are fitted to the same rows and times,
        each with the other causes as censored.
    X : frame or array
        The rows to predict.
    times : number or list of numbers
        In the target's units. Beyond the longest follow-up the chance is NaN.
    survival : bool, default False
        Add the chance of none of the causes, as a last one named "survival". All then sum to one.

    Returns
    -------
    DataFrame
        A row for each row of X. The columns are (cause, time).

    Examples
    --------
    >>> other = outcome.assign(died=~outcome["died"])
    >>> causes = {"death": survival, "cure": gf.GAMformerSurvival(pairs=0).fit(X, other)}
    >>> gf.cumulative_incidence(causes, X, [1, 2]).columns.tolist()
    [('death', 1), ('death', 2), ('cure', 1), ('cure', 2)]
    """
    check_flag("survival", survival)
    checked = cast(Survival, checked_models(causes)[0].family).checked_times(times)
    if survival and SURVIVAL in causes:
        raise InputError(f"Rename the cause {quote(SURVIVAL)}: that names the chance of none.")
    curves = _curves(causes, X)
    chances, names = incidence(curves, checked), list(causes)
    if survival:
        none = (1 - chances.sum(axis=1, keepdims=True)).clip(min=0)
        chances, names = np.hstack([chances, none]), [*names, SURVIVAL]
    columns = pd.MultiIndex.from_product([names, np.atleast_1d(times)], names=["cause", "time"])
    return pd.DataFrame(chances.reshape(-1, len(columns)), curves[0].rows.frame.index, columns)


def plot_cumulative_incidence(
    causes: Mapping[Any, Any], X: Any, ax: "Axes | None" = None
) -> "Figure":
    """Each cause's cumulative incidence over time, stacked: one row's, or the mean of several.

    Parameters
    ----------
    causes, X
        As for `cumulative_incidence`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> other = outcome.assign(died=~outcome["died"])
    >>> causes = {"death": survival, "cure": gf.GAMformerSurvival(pairs=0).fit(X, other)}
    >>> gf.plot_cumulative_incidence(causes, X.head(1)).savefig("incidence.png")
    """
    from glassformer.plots.incidence import plot_incidence

    model, frame = checked_models(causes)[0], as_frame(X)
    kept = np.arange(frame.n_rows)[at_most(_PLOTTED_ROWS, frame.n_rows)]
    curves = _curves(causes, frame.take(kept))
    own, weight = curves[0].rows.frame, np.ones(len(kept))
    if (counts := model.schema.roles_in(own).counts) is not None:
        weight = read_counts(own, counts)
    ends = np.min([each.ends for each in curves], axis=0)
    if not (weight := weight * (ends >= 0)).any():
        raise InputError("None of these rows has a curve to draw.")
    times = np.linspace(0, ends[weight > 0].min(), _PLOTTED_TIMES)
    mean = np.average(incidence(curves, times)[weight > 0], 0, weight[weight > 0])
    return plot_incidence(model, list(causes), times, mean, frame.n_rows > 1, ax)


def checked_models(causes: Mapping[Any, Any]) -> list[AdditiveModel]:
    if not isinstance(causes, Mapping) or len(causes) < 2:
        raise InputError(
            'Give a survival model for each of two or more causes: {"relapse": a, "death": b}.'
        )
    for cause, each in causes.items():
        if not hasattr(type(each), "_new_rows"):
            raise InputError(f"The cause {quote(cause)} needs a survival model, not {quote(each)}.")
    models = {cause: each._fitted for cause, each in causes.items()}
    check_causes(models)
    return list(models.values())


def _curves(causes: Mapping[Any, Any], X: Any) -> list[Curves]:
    frame = as_frame(X)
    return [Curves.of(each._fitted, each._new_rows(frame)) for each in causes.values()]
