"""GAMformerRegressor and GAMformerClassifier."""

import os
from dataclasses import dataclass, replace

import numpy as np

from glassformer.common.arguments import check_count
from glassformer.common.errors import InputError
from glassformer.common.pickles import public
from glassformer.estimators.base import AdditiveEstimator
from glassformer.estimators.docstrings import with_parameters
from glassformer.estimators.tasks import Classifier, Regressor
from glassformer.fitting.problem import Recipe
from glassformer.methods.draft import Method


@dataclass(repr=False, eq=False, kw_only=True)
class _GAMformer(AdditiveEstimator):
    """The pretrained method.

    Parameters
    ----------
    checkpoint : path, optional
        Weights from `glassformer pretrain`, in place of those that ship with the package.
    validation_folds : int, optional
        Fill `validation_scores_` by cross-validation, at the cost of one more fit a fold.
        The model itself is the same, and `random_state` affects only these folds. Without it the
        scores are from a fifth of the rows, which a second fit holds out under `pairs="auto"`.
    """

    checkpoint: str | os.PathLike[str] | None = None
    validation_folds: int | None = None

    def _check_arguments(self) -> None:
        super()._check_arguments()
        if not isinstance(self.checkpoint, str | os.PathLike | None):
            raise InputError(f"`checkpoint` must be a path, not {self.checkpoint!r}.")
        if self.validation_folds is not None:
            check_count("validation_folds", self.validation_folds, 2, 100)

    def _recipe(self) -> Recipe:
        return replace(super()._recipe(), validation_folds=self.validation_folds)

    def _method(self, rng: np.random.Generator) -> Method:
        from glassformer.common.compute import find_device
        from glassformer.methods.gamformer.checkpoint import load_checkpoint
        from glassformer.methods.gamformer.method import GAMformer

        return GAMformer(load_checkpoint(self.checkpoint, find_device(self.device)))


@public
@with_parameters
@dataclass(repr=False, eq=False, kw_only=True)
class GAMformerRegressor(_GAMformer, Regressor):
    """An additive model for amounts and counts, written by a pretrained transformer in one pass.

    Examples
    --------
    >>> gf.GAMformerRegressor(monotone={"age": +1}).fit(X, y).score(X, y) > 0.85
    True
    """


@public
@with_parameters
@dataclass(repr=False, eq=False, kw_only=True)
class GAMformerClassifier(_GAMformer, Classifier):
    """An additive model for classes, written by a pretrained transformer in one pass.

    Examples
    --------
    >>> gf.GAMformerClassifier(pairs=0).fit(X, labels).classes_.tolist()
    ['bad', 'good']
    """
