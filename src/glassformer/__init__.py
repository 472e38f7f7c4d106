"""Glass-box transformers for tables.

The names in `__all__` are the public interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from glassformer.common.errors import InputError, InputWarning
from glassformer.common.release import VERSION

if TYPE_CHECKING:
    from glassformer.estimators.card import Card
    from glassformer.estimators.combining import combine
    from glassformer.estimators.comparing import Comparison, compare
    from glassformer.estimators.gamformer import GAMformerClassifier, GAMformerRegressor
    from glassformer.estimators.incidence import cumulative_incidence, plot_cumulative_incidence
    from glassformer.estimators.loading import load
    from glassformer.estimators.namformer import NAMformerClassifier, NAMformerRegressor
    from glassformer.estimators.old_pickles import load_old_pickle
    from glassformer.estimators.survival import GAMformerSurvival, NAMformerSurvival
    from glassformer.families.quantile import Quantile
    from glassformer.families.regression import Tweedie
    from glassformer.methods.namformer.settings import Training, Transformer
    from glassformer.tuning.search import tune

__version__ = VERSION
__all__ = [
    "Card",
    "Comparison",
    "GAMformerClassifier",
    "GAMformerRegressor",
    "GAMformerSurvival",
    "InputError",
    "InputWarning",
    "NAMformerClassifier",
    "NAMformerRegressor",
    "NAMformerSurvival",
    "Quantile",
    "Training",
    "Transformer",
    "Tweedie",
    "combine",
    "compare",
    "cumulative_incidence",
    "load",
    "load_old_pickle",
    "plot_cumulative_incidence",
    "tune",
]

# Imported on first use, so that `glassformer --help` need not wait for scikit-learn.
_HOMES = {
    "Comparison": "estimators.comparing",
    "Card": "estimators.card",
    "GAMformerClassifier": "estimators.gamformer",
    "GAMformerRegressor": "estimators.gamformer",
    "GAMformerSurvival": "estimators.survival",
    "NAMformerClassifier": "estimators.namformer",
    "NAMformerRegressor": "estimators.namformer",
    "NAMformerSurvival": "estimators.survival",
    "Quantile": "families.quantile",
    "Training": "methods.namformer.settings",
    "Transformer": "methods.namformer.settings",
    "Tweedie": "families.regression",
    "compare": "estimators.comparing",
    "combine": "estimators.combining",
    "cumulative_incidence": "estimators.incidence",
    "plot_cumulative_incidence": "estimators.incidence",
    "load": "estimators.loading",
    "load_old_pickle": "estimators.old_pickles",
    "tune": "tuning.search",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'glassformer' has no attribute {name!r}")
    return getattr(import_module(f"glassformer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
