"""Joining a frequency model and a severity model."""

from dataclasses import replace
from typing import Any, TypeVar

from glassformer.common.errors import InputError
from glassformer.data.grid.rows import name_of
from glassformer.estimators.base import AdditiveEstimator
from glassformer.estimators.fit_weights import require_weights
from glassformer.fitting.combine.model import as_counted, combine_models
from glassformer.fitting.simplify.model import profiled_on
from glassformer.model.history import step

Estimator = TypeVar("Estimator", bound=AdditiveEstimator)


def combine(
    frequency: Estimator,
    severity: AdditiveEstimator,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
) -> Estimator:
    """One model of the pure premium, whose prediction is the frequency's times the severity's.

    The two may differ in their features, knots and levels. Nothing is refitted. Both need a log
    link and no remainder. A severity's `cap` becomes the product's, for `simplify` to keep.

    Parameters
    ----------
    frequency : fitted regressor
        Of the count of claims. Its exposure, if it has one, becomes the product's.
    severity : fitted regressor
        Of the cost of one claim. If it has an exposure, that is taken for the count of claims.
    X, y : table and array, optional
        The policies and their total costs. With them, a card shows each band's counted exposure
        and its actual cost. They do not change the predictions.
    sample_weight : array, optional
        The policies', if the frequency was fitted with weights.

    Returns
    -------
    estimator
        Of the frequency's class, with the Tweedie family.

    Examples
    --------
    >>> severity = gf.GAMformerRegressor(family="gamma", pairs=0).fit(X[["age"]], y)
    >>> premium = gf.combine(frequency, severity)
    >>> np.allclose(premium.predict(X), frequency.predict(X) * severity.predict(X))
    True
    """
    for role, given in (("frequency", frequency), ("severity", severity)):
        if not isinstance(given, AdditiveEstimator):
            raise InputError(f"The {role} must be a fitted model, not a {type(given).__name__}.")
    if (X is None) != (y is None):
        raise InputError("`combine` takes both X and y, or neither.")
    model = replace(combine_models(frequency._fitted, severity._fitted), cap=severity._fitted.cap)
    sample = None
    if X is not None:
        require_weights(model, sample_weight)
        sample = frequency._with(model)._labelled_rows(X, y, sample_weight)[1]
        model = replace(profiled_on(as_counted(model), sample), target_name=name_of(y))
    first, second = frequency._fitted.history, severity._fitted.history
    note = f"The frequency of step {len(first)} times the severity of step {len(first + second)}."
    product = frequency._with(model, *second, step("combine", sample, note=note))
    knots = {**(severity.knots or {}), **(frequency.knots or {})} or None
    offset = model.schema.roles.offset
    product.set_params(family="tweedie", offset=offset, knots=knots, cap=model.cap)
    product._description = product._describe()
    return product
