"""NAMformerRegressor and NAMformerClassifier."""

from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self, cast

import numpy as np
import pandas as pd

from glassformer.common.arguments import check_choice, check_count, check_flag
from glassformer.common.errors import InputError
from glassformer.common.pickles import public
from glassformer.estimators.base import AdditiveEstimator
from glassformer.estimators.docstrings import with_parameters
from glassformer.estimators.tasks import Classifier, Regressor
from glassformer.fitting.problem import Recipe
from glassformer.methods.namformer.settings import (
    Training,
    Transformer,
    check_training,
    check_transformer,
)

if TYPE_CHECKING:
    from glassformer.methods.namformer.ensemble import NetworkRemainder
    from glassformer.methods.namformer.method import NAMformer


@dataclass(repr=False, eq=False, kw_only=True)
class _NAMformer(AdditiveEstimator):
    """The method that trains networks.

    Parameters
    ----------
    identify : {"projection", "dropout"}, default="projection"
        Whether the effects are the best additive approximation to the networks, or the shape heads
        trained with feature dropout, as in the paper.
    network : Transformer, optional
        The networks' shape.
    training : Training, optional
        How each is trained.
    n_bags : int, default=4
        How many networks to average.
    remainder : bool, default=True
        False ends the fit with `to_additive`, which leaves tables only.
    """

    identify: Literal["projection", "dropout"] = "projection"
    network: Transformer | None = None
    training: Training | None = None
    n_bags: int = 4
    remainder: bool = True

    def attention(self, X: Any) -> pd.DataFrame:
        """The CLS token's attention to each feature in the last layer. Each row sums to one.

        It shows where the network looks, not what a feature does: `explain` shows that.

        Parameters
        ----------
        X : frame or array
            Rows with the columns of the fit.

        Returns
        -------
        DataFrame
            A column a feature, with X's index.

        Examples
        --------
        >>> brief = gf.Training(max_epochs=1)
        >>> fitted = gf.NAMformerRegressor(training=brief, n_bags=1, pairs=0).fit(X, y)
        >>> fitted.attention(X).columns.tolist()
        ['age', 'income', 'region']
        """
        rows, remainder = self._new_rows(X), self._fitted.remainder
        if remainder is None:
            raise InputError("This model is tables only, so it has no attention to show.")
        attention, read = np.zeros(rows.values.shape), list(remainder.features)
        ensemble = cast("NetworkRemainder", remainder).ensemble
        attention[:, read] = ensemble.attention(rows.values[:, read])
        names = [feature.name for feature in self.schema_.features]
        return pd.DataFrame(attention, rows.frame.index, names)

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `network__width` and the like work on the defaults too.

        Parameters
        ----------
        **params
            Any of the estimator's, or of its `network`, `training` or `family`.

        Returns
        -------
        self

        Examples
        --------
        >>> gf.NAMformerClassifier().set_params(network__width=64).network
        Transformer(width=64)
        """
        for name, default in (("network", Transformer), ("training", Training)):
            if any(key.startswith(f"{name}__") for key in params):
                params[name] = copy(params.get(name, getattr(self, name)) or default())
        return super().set_params(**params)

    def _check_arguments(self) -> None:
        super()._check_arguments()
        check_choice("identify", self.identify, ("projection", "dropout"))
        check_count("n_bags", self.n_bags, 1, 1000)
        check_flag("remainder", self.remainder)
        if self.identify == "dropout" and (self.knots is not None or self.shape != "linear"):
            raise InputError('`knots` and `shape` need identify="projection".')
        self._settings()

    def _settings(self) -> tuple[Transformer, Training]:
        return (
            Transformer() if self.network is None else check_transformer(self.network),
            Training() if self.training is None else check_training(self.training),
        )

    def _recipe(self) -> Recipe:
        return replace(super()._recipe(), keeps_remainder=self.remainder)

    def _method(self, rng: np.random.Generator) -> "NAMformer":
        from glassformer.common.compute import find_device
        from glassformer.methods.namformer.method import NAMformer

        device = find_device(self.device)
        return NAMformer(*self._settings(), self.n_bags, self.identify, rng, device, self.n_jobs)


@public
@with_parameters
@dataclass(repr=False, eq=False, kw_only=True)
class NAMformerRegressor(_NAMformer, Regressor):
    """A transformer for amounts and counts, with a readable effect for each feature.

    Examples
    --------
    >>> brief = gf.Training(max_epochs=2)  # the default trains until it stops improving
    >>> fitted = gf.NAMformerRegressor(training=brief, n_bags=1, pairs=0).fit(X, y)
    >>> fitted.explain(X).columns.tolist()
    ['intercept', 'age', 'income', 'region', 'remainder']
    """


@public
@with_parameters
@dataclass(repr=False, eq=False, kw_only=True)
class NAMformerClassifier(_NAMformer, Classifier):
    """A transformer for classes, with a readable effect for each feature.

    Examples
    --------
    >>> brief = gf.Training(max_epochs=2)  # the default trains until it stops improving
    >>> fitted = gf.NAMformerClassifier(training=brief, n_bags=1, pairs=0).fit(X, labels)
    >>> fitted.predict_proba(X).shape
    (300, 2)
    """
