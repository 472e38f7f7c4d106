"""NAMformerRegressor and NAMformerClassifier."""

from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, cast

import pandas as pd

from glassformer.additive.model import Estimate
from glassformer.arguments import check_choice, check_count
from glassformer.data.sample import Sample
from glassformer.estimators.base import AdditiveEstimator
from glassformer.estimators.tasks import Classifier, Regressor
from glassformer.families.base import Family
from glassformer.namformer.settings import Training, Transformer, check_training, check_transformer
from glassformer.progress import progress_bar

if TYPE_CHECKING:
    from glassformer.namformer.ensemble import NetworkRemainder


@dataclass(repr=False, eq=False, kw_only=True)
class _NAMformer(AdditiveEstimator):
    identify: Literal["projection", "dropout"] = "projection"
    network: Transformer | None = None
    training: Training | None = None
    n_bags: int = 3

    def attention(self, X: Any) -> pd.DataFrame:
        """The CLS token's attention to each feature in the last layer. Each row sums to one.

        It shows where the network looks, not what a feature does: `explain` shows that.
        """
        rows = self._new_rows(X)
        ensemble = cast("NetworkRemainder", self._fitted.estimate.remainder).ensemble
        names = [feature.name for feature in self.schema_.features]
        return pd.DataFrame(ensemble.attention(rows.values), rows.table.index, names)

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
        self._settings()

    def _settings(self) -> tuple[Transformer, Training]:
        return (
            Transformer() if self.network is None else check_transformer(self.network),
            Training() if self.training is None else check_training(self.training),
        )

    def _estimate(self, sample: Sample, family: Family) -> tuple[Estimate, dict[str, float]]:
        from glassformer.compute import find_device, threads
        from glassformer.namformer.fitting import Plan, fit_namformer

        plan, device = Plan(*self._settings(), self.n_bags, self.identify), find_device(self.device)
        with threads(self.n_jobs), progress_bar("Fitting", show=self.verbose) as report:
            return fit_namformer(sample, family, plan, self._rng(), device, report)


@dataclass(repr=False, eq=False, kw_only=True)
class NAMformerRegressor(_NAMformer, Regressor):
    """A transformer for amounts and counts, with a readable effect for each feature.

    Parameters
    ----------
    family : {"gaussian", "poisson", "gamma", "tweedie"} or Tweedie, default="gaussian"
    exposure : column name, optional
        The target is a total over this column, and so is the prediction.
    identify : {"projection", "dropout"}, default="projection"
        Whether the effects are the best additive stand-in for the networks, or the shape heads
        trained with feature dropout, as in the paper.
    network : Transformer, optional
    training : Training, optional
    n_bags : int, default=3
        How many networks to average.
    categorical : list of column names, optional
        Columns whose numbers are codes.
    special : dict, optional
        Codes that get an effect of their own, such as `{"delq": [-7, -8]}`.
    offset : column name, optional
        Added to the score as it is.
    groups, time : column name, optional
        Inner splits keep these groups whole, and run forward in this time.
    device : str, default="cpu"
    n_jobs : int, optional
        Threads for the fit: one by default, and -1 for every core.
    random_state : int, optional
    verbose : bool, default=False
        Draw a progress bar on standard error.
    """


@dataclass(repr=False, eq=False, kw_only=True)
class NAMformerClassifier(_NAMformer, Classifier):
    """A transformer for classes, with a readable effect for each feature.

    It takes the parameters of `NAMformerRegressor`, apart from `family` and `exposure`.
    """
