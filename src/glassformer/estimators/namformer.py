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
    identify: Literal["projection", "dropout"] = "projection"
    network: Transformer | None = None
    training: Training | None = None
    n_bags: int = 4
    remainder: bool = True

    def attention(self, X: Any) -> pd.DataFrame:
        """The CLS token's attention to each feature in the last layer. Each row sums to one.

        It shows where the network looks, not what a feature does: `explain` shows that.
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
        """As in scikit-learn. `network__width` and the like work on the defaults too."""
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
@dataclass(repr=False, eq=False, kw_only=True)
class NAMformerRegressor(_NAMformer, Regressor):
    """A transformer for amounts and counts, with a readable effect for each feature.

    Parameters
    ----------
    family : {"gaussian", "poisson", "gamma", "tweedie"} or Tweedie, default="gaussian"
    exposure : column name, optional
        The target is a total over this column, and so is the prediction.
    pairs : "auto", int or list of two names, default="auto"
        The pairs of features that get a table of their own: as many as held-out rows support,
        the best so many, or those named.
    bands : "auto" or bool, default="auto"
        Work out 95% bands and p-values. True allows larger models than "auto" does.
    monotone : dict, optional
        Features in which the whole score never falls (+1) or never rises (-1).
    knots : dict, optional
        A feature's knots, such as `{"age": [25, 30]}`. With steps they are where bands start.
    shape : {"linear", "steps"}, default="linear"
        Whether the tables of numbers are joined by lines, or held in bands.
    remainder : bool, default=True
        False ends the fit with `to_additive`, which leaves tables only.
    identify : {"projection", "dropout"}, default="projection"
        Whether the effects are the best additive stand-in for the networks, or the shape heads
        trained with feature dropout, as in the paper.
    network : Transformer, optional
    training : Training, optional
    n_bags : int, default=4
        How many networks to average.
    categorical : list of column names, optional
        Columns whose numbers are codes.
    special : dict, optional
        Codes that get an effect of their own, such as `{"delq": [-7, -8]}`.
    ordered : dict or list of column names, optional
        Levels from the lowest up, such as `{"grade": ["C", "B", "A"]}`. Neighbours borrow strength.
        A column that is only named keeps the order of its numbers or bands.
    calendar : "auto" or dict, optional
        Further terms from a date, such as `{"day": ["weekday", "month", "hour"]}`. They are named
        `day.weekday` and so on. "auto" adds each that comes round twice in the rows.
    cyclic : dict, optional
        The periods of features whose ends meet, such as `{"angle": 360}`.
    century : int or dict, optional
        The earliest year that a year of two digits can mean. The default is 1969.
    offset : column name, optional
        Added to the score as it is.
    groups, time : column name, optional
        Inner splits keep these groups whole, and run forward in this time.
    device : {"cpu", "cuda", "mps", "auto"}, default="cpu"
    n_jobs : int, optional
        How many cores to use. By default the bags of a large table share all of them.
    random_state : int, optional
    verbose : bool, default=False
        Draw a progress bar on standard error.
    """


@public
@dataclass(repr=False, eq=False, kw_only=True)
class NAMformerClassifier(_NAMformer, Classifier):
    """A transformer for classes, with a readable effect for each feature.

    It takes the parameters of `NAMformerRegressor`, apart from `family` and `exposure`.
    """
