"""GAMformerRegressor and GAMformerClassifier."""

import os
from dataclasses import dataclass

from glassformer.additive.model import Estimate
from glassformer.arguments import check_count
from glassformer.data.sample import Sample
from glassformer.errors import InputError
from glassformer.estimators.base import AdditiveEstimator
from glassformer.estimators.tasks import Classifier, Regressor
from glassformer.families.base import Family
from glassformer.progress import progress_bar


@dataclass(repr=False, eq=False, kw_only=True)
class _GAMformer(AdditiveEstimator):
    checkpoint: str | os.PathLike[str] | None = None
    validation_folds: int | None = None

    def _check_arguments(self) -> None:
        super()._check_arguments()
        if not isinstance(self.checkpoint, str | os.PathLike | None):
            raise InputError(f"`checkpoint` must be a path, not {self.checkpoint!r}.")
        if self.validation_folds is not None:
            check_count("validation_folds", self.validation_folds, 2, 100)

    def _estimate(self, sample: Sample, family: Family) -> tuple[Estimate, dict[str, float]]:
        from glassformer.compute import find_device, threads
        from glassformer.gamformer.checkpoint import load_checkpoint
        from glassformer.gamformer.inference import cross_validate, fit_gamformer

        backbone = load_checkpoint(self.checkpoint, find_device(self.device))
        with threads(self.n_jobs), progress_bar("Fitting", show=self.verbose) as report:
            report(0.0, "writing the tables")
            estimate, folds = fit_gamformer(sample, family, backbone), self.validation_folds
            if folds is None:
                return estimate, {}
            return estimate, cross_validate(sample, family, backbone, folds, self._rng(), report)


@dataclass(repr=False, eq=False, kw_only=True)
class GAMformerRegressor(_GAMformer, Regressor):
    """An additive model for amounts and counts, written by a pretrained transformer in one pass.

    Parameters
    ----------
    checkpoint : path, optional
        Weights from `glassformer pretrain`, in place of those that ship with the package.
    validation_folds : int, optional
        Fill `validation_scores_` by cross-validation, at the cost of one more pass a fold.
        The model itself is the same, and `random_state` affects only these folds.
    family, exposure, categorical, special, offset, groups, time, device, n_jobs, verbose
        As for `NAMformerRegressor`.
    """


@dataclass(repr=False, eq=False, kw_only=True)
class GAMformerClassifier(_GAMformer, Classifier):
    """An additive model for classes, written by a pretrained transformer in one pass.

    It takes the parameters of `GAMformerRegressor`, apart from `family` and `exposure`.
    """
