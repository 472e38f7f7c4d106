"""What all four estimators share. They check arguments, and delegate the work."""

import os
from abc import ABCMeta, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from glassformer.common.arguments import check_count, check_n_jobs
from glassformer.common.errors import InputError
from glassformer.common.progress import Progress, progress_bar
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.rows import Labelled, name_of
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.schema import Schema, infer_schema
from glassformer.data.schema.schema_json import Roles
from glassformer.estimators.changing import Changing
from glassformer.estimators.exporting import Exporting
from glassformer.estimators.saving import describe, save_model
from glassformer.families.base import Family
from glassformer.fitting.constraints import read_structure
from glassformer.fitting.distil import drop_remainder
from glassformer.fitting.pipeline import Fitted, validate
from glassformer.inference.assess import assess
from glassformer.model.model import AdditiveModel
from glassformer.smoothing.linear import fit_linear
from glassformer.smoothing.structure import Structure


@dataclass(repr=False, eq=False, kw_only=True)
class AdditiveEstimator(Changing, Exporting, BaseEstimator, metaclass=ABCMeta):
    """A dataclass, so that each parameter is declared once and reaches every `__init__`."""

    categorical: Sequence[Name] | None = None
    special: Mapping[Name, Sequence[float]] | None = None
    pairs: Literal["auto"] | int | Sequence[tuple[Name, Name]] = "auto"
    bands: Literal["auto"] | bool = "auto"
    monotone: Mapping[Name, int] | None = None
    knots: Mapping[Name, Sequence[Any]] | None = None
    shape: Literal["linear", "steps"] = "linear"
    offset: Name | None = None
    groups: Name | None = None
    time: Name | None = None
    device: str = "cpu"
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | np.random.Generator | None = None
    verbose: bool = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on a frame or an array, with its numbers, text, dates and missing values as they are.

        Only the ratios between weights matter. A row with zero weight is as good as absent.
        """
        schema, sample, family, classes = self._read(X, y, sample_weight)
        form = self.pairs, self.monotone, self.knots, self.shape
        structure = read_structure(schema, sample, family, *form)

        from glassformer.common.compute import threads

        with threads(self.n_jobs), progress_bar("Fitting", show=self.verbose) as progress:
            model = self._fit_model(schema, sample, family, structure, progress)
        self._model = replace(model, classes=classes, target_name=name_of(y))
        self._description = describe(self)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `glassformer.load` opens."""
        model = self._fitted
        save_model(path, self._description, model)

    @property
    def remainder_share_(self) -> float:
        """The share of the score's variance that the tables do not show."""
        return self._fitted.estimate.remainder_share

    @property
    def validation_scores_(self) -> dict[str, float]:
        """The measures of `evaluate`, on rows that were held out inside the fit."""
        return dict(self._fitted.validation_scores)

    @property
    def schema_(self) -> Schema:
        """What each column was taken to be."""
        return self._fitted.schema

    @property
    def target_name_(self) -> Name | None:
        return self._fitted.target_name

    @property
    def n_features_in_(self) -> int:
        return len(self.schema_.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        schema = self.schema_
        if not schema.named or not all(isinstance(name, str) for name in schema.columns):
            raise AttributeError("The model was fitted on columns that had no text names.")
        return np.array(schema.columns, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def _fitted(self) -> AdditiveModel:
        check_is_fitted(self)
        return self._model

    def _read(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Schema, Sample, Family, np.ndarray | None]:
        self._check_arguments()
        roles = Roles(getattr(self, "exposure", None), self.offset, self.groups, self.time)
        rows, family, classes = self._read_training_rows(as_frame(X), y, sample_weight, roles)
        schema, values = infer_schema(
            rows.frame, categorical=self.categorical, special=self.special, roles=roles
        )
        return schema, rows.sample(schema.features, values, roles), family, classes

    def _fit_model(
        self,
        schema: Schema,
        sample: Sample,
        family: Family,
        structure: Structure,
        progress: Progress,
    ) -> AdditiveModel:
        fitted, distillation = self._fit_terms(sample, family, structure, progress), None
        if fitted.estimate.remainder is not None and not self._keeps_remainder():
            progress(1.0, "dropping the remainder")
            fitted, distillation = drop_remainder(fitted, family, sample, structure.monotone)
        estimate = fitted.estimate
        if self.bands:
            progress(1.0, "working out the bands")
            found = assess(estimate.tables, family, sample, structure, insist=self.bands != "auto")
            estimate = replace(estimate, uncertainties=found)
        scores, linear_scores = validate(family, sample, fitted.folds)
        return AdditiveModel(
            schema,
            family,
            estimate,
            validation_scores=scores,
            linear_scores=linear_scores,
            linear=fit_linear(sample, family),
            monotone=structure.monotone,
            distillation=distillation,
        )

    def _keeps_remainder(self) -> bool:
        return True

    def _check_arguments(self) -> None:
        check_n_jobs(self.n_jobs)
        if not isinstance(self.bands, bool | np.bool_) and str(self.bands) != "auto":
            raise InputError(f'`bands` must be "auto", True or False, not {self.bands!r}.')

    def _rng(self) -> np.random.Generator:
        """Without a `random_state`, NumPy's global stream is left alone too."""
        if self.random_state is None or isinstance(self.random_state, np.random.Generator):
            return np.random.default_rng(self.random_state)
        if not isinstance(self.random_state, np.random.RandomState):
            check_count("random_state", self.random_state, 0, 2**32 - 1)
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31))

    @abstractmethod
    def _read_training_rows(
        self, frame: Frame, y: Any, sample_weight: Any, roles: Roles
    ) -> tuple[Labelled, Family, np.ndarray | None]:
        """The rows, their family and any classes."""

    @abstractmethod
    def _fit_terms(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> Fitted:
        """Run the method."""
