"""Every family by its name, for `family=`, the command line and the model file."""

from glassformer.common.errors import InputError
from glassformer.families.base import Family
from glassformer.families.binomial import Binomial
from glassformer.families.classification import Binary, Multiclass
from glassformer.families.huber import Huber
from glassformer.families.logged import logged_type
from glassformer.families.negative_binomial import NegativeBinomial
from glassformer.families.ordinal import Ordinal
from glassformer.families.quantile import Pinball, Quantile
from glassformer.families.regression import Amounts, Gaussian, LogAmounts, Tweedie
from glassformer.families.survival.family import Survival

REGRESSION: dict[str, Family] = {
    "gaussian": Gaussian(),
    "poisson": Tweedie(1.0),
    "gamma": Tweedie(2.0),
    "tweedie": Tweedie(),
    "huber": Huber(),
    "negative_binomial": NegativeBinomial(),
    "quantile": Pinball(),
    "binomial": Binomial(),
}
"""What a regressor's `family` may name."""

FAMILY_TYPES: dict[str, type[Family]] = {
    name: type(family) for name, family in REGRESSION.items()
} | {
    "binary": Binary,
    "multiclass": Multiclass,
    "ordinal": Ordinal,
    "survival": Survival,
}
"""The class that a saved family's parameters are read into."""

FAMILY_ARGUMENTS: tuple[type, ...] = (Quantile,)
"""What `family` may be, besides a name and a family."""


def saved_type(name: str, link: str) -> type[Family]:
    """The class of a saved family. Its link matters only where it has a choice."""
    kind = FAMILY_TYPES[name]
    return (logged_type(kind) or kind) if link == "log" else kind


def regression_family(family: object) -> Family:
    """The family that an estimator's `family` argument stands for."""
    if isinstance(family, Quantile):
        return Pinball(float(family.q))
    if isinstance(family, Amounts | LogAmounts | Binomial):
        return family
    if not isinstance(family, str) or family not in REGRESSION:
        raise InputError(
            f"`family` must be one of {', '.join(REGRESSION)}, Tweedie(power) or Quantile(q), "
            f"not {family!r}."
        )
    return REGRESSION[family]
