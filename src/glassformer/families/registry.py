"""Every family by its name, for `family=`, the command line and the model file."""

from glassformer.common.errors import InputError
from glassformer.families.base import Family
from glassformer.families.classification import Binary, Multiclass
from glassformer.families.huber import Huber
from glassformer.families.regression import Amounts, Gaussian, LogAmounts, Tweedie

REGRESSION: dict[str, Family] = {
    "gaussian": Gaussian(),
    "poisson": Tweedie(1.0),
    "gamma": Tweedie(2.0),
    "tweedie": Tweedie(),
    "huber": Huber(),
}
"""What a regressor's `family` may name."""

FAMILY_TYPES: dict[str, type[Family]] = {
    name: type(family) for name, family in REGRESSION.items()
} | {
    "binary": Binary,
    "multiclass": Multiclass,
}
"""The class that a saved family's parameters are read into."""


def regression_family(family: object) -> Family:
    """The family that an estimator's `family` argument stands for."""
    if isinstance(family, Amounts | LogAmounts):
        return family
    if not isinstance(family, str) or family not in REGRESSION:
        raise InputError(
            f"`family` must be one of {', '.join(REGRESSION)} or Tweedie(power), not {family!r}."
        )
    return REGRESSION[family]
