"""How far a score can be wrong beyond the fitted range, as tables that every export can score."""

from dataclasses import replace

import numpy as np

from glassformer.model.tables import Main, Tables

_DISTANCES = 4.0 ** np.arange(-3, 4)  # a random walk's error is curved, most of all near the end


def trend_errors(tables: Tables) -> Tables | None:
    """Their score is a standard error on the link scale: zero within the range.

    Those of several features add up, as if they erred together.
    """
    if all(main.trend is None for main in tables.mains):
        return None
    return Tables(np.zeros(1), tuple(map(_errors, tables.mains)))


def _errors(main: Main) -> Main:
    if (trend := main.trend) is None:
        return Main(main.axis, np.zeros((main.axis.size, 1)))
    axis = replace(main.axis, knots=trend.knots(*_DISTANCES))
    unit, plain = trend.errors.max() or 1.0, replace(axis, special=())
    of_slopes = trend.distances(plain, axis.knots) @ (trend.errors / unit)
    errors = unit * np.sqrt(trend.variance(plain, axis.knots, unit) + of_slopes**2)
    return Main(axis, np.pad(errors, (0, axis.size - len(errors)))[:, None])
