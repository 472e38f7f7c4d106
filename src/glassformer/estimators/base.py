"""The estimators' base class: shared arguments, their checks, and `fit`."""

import os
from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state

from glassformer.common.arguments import check_count, check_n_jobs
from glassformer.common.errors import InputError
from glassformer.common.notes import keeping_notes
from glassformer.common.progress import Passes, Progress, progress_bar
from glassformer.common.release import VERSION
from glassformer.data.frames.dask_frames import dask_source, is_partitioned
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.frames.sources import Source
from glassformer.data.grid.counted_tables import refuse_counts_as_weights
from glassformer.data.grid.rows import Labelled
from glassformer.data.schema.schema import Roles, Schema
from glassformer.estimators.bands import Banded
from glassformer.estimators.changing import Changing
from glassformer.estimators.explaining import Explaining
from glassformer.estimators.exporting import Exporting
from glassformer.estimators.plotting import Plotting
from glassformer.estimators.rebalancing import Rebalancing
from glassformer.estimators.recording import described_fit
from glassformer.estimators.reporting import Reporting
from glassformer.families.base import Family
from glassformer.fitting.partitioned import read_source, why_whole
from glassformer.fitting.pipeline import fit_model
from glassformer.fitting.problem import Recipe, TargetReader, TrainingTable, read_table
from glassformer.gam.structure import Shape
from glassformer.methods.draft import Method
from glassformer.model.model import Description
from glassformer.model_file.migrations import MODEL
from glassformer.model_file.model import model_state, restore_model
from glassformer.model_file.parameters import parameter_json
from glassformer.partitions.runner import Runner

_COLUMN_ARGUMENTS = ("categorical", "special", "ordered", "calendar", "cyclic", "century")
_CONSTRAINTS = ("pairs", "monotone", "knots", "shape", "extrapolate", "spatial")


@dataclass(repr=False, eq=False, kw_only=True)
class AdditiveEstimator(
    Banded,
    Explaining,
    Plotting,
    Reporting,
    Changing,
    Rebalancing,
    Exporting,
    BaseEstimator,
    metaclass=ABCMeta,
):
    """A dataclass, so that each parameter is declared once and reaches every `__init__`.

    Parameters
    ----------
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
    pairs : "auto", int or list of two names, default="auto"
        The pairs of features that get a table of their own: as many as the evidence supports,
        the best so many, or those named.
    bands : "auto" or bool, default="auto"
        Work out 95% bands and p-values. True allows larger models than "auto" does.
    monotone : dict, optional
        Features in which the whole score never falls (+1) or never rises (-1). "auto" takes the
        direction that the rows support, or none.
    knots : dict, optional
        A feature's knots, such as `{"age": [25, 30]}`. With steps they are where bands start.
    shape : {"linear", "steps", "smooth", "line"} or dict, default="linear"
        Whether the tables of numbers are joined by lines, held in bands, free of jumps and
        spikes, or one straight line. A dict gives a shape for each feature that it names.
    fixed : list of column names, optional
        Features that are not shrunk, such as a treatment: their estimates, bands and tests are
        those of a GLM or a mixed model. A number is a straight line.
    random : list of column names, optional
        Columns of groups, such as patients, that each get a random intercept. A new level scores
        zero.
    spatial : dict, optional
        Smooth surfaces over latitude and longitude, such as `{"place": ("lat", "lon")}`.
    extrapolate : list of column names, optional
        Features whose trend goes on beyond the fitted range. Other tables are flat there.
    offset : column name, optional
        Added to the score as it is.
    counts : column name, optional
        How many rows each stands for. The fit, its bands and its measures are those of the
        expanded table. Predicting does not need the column.
    groups, time : column name, optional
        Inner splits keep these groups whole, and run forward in this time.
    device : {"cpu", "cuda", "mps", "auto"}, default="cpu"
        Where networks run. "auto" takes a GPU if there is one.
    n_jobs : int, optional
        How many cores to use. By default NAMformer's bags share all of them on a large table.
    random_state : int or generator, optional
        A seed, which repeats a fit on a CPU. On a GPU two fits may still differ.
    verbose : bool, default=False
        Draw a progress bar on standard error.
    """

    categorical: Sequence[Name] | None = None
    special: Mapping[Name, Sequence[float]] | None = None
    ordered: Mapping[Name, Sequence[Any]] | Sequence[Name] | None = None
    calendar: Mapping[Name, Sequence[str] | str] | Literal["auto"] | None = None
    cyclic: Mapping[Name, Any] | None = None
    century: Mapping[Name, int] | int | None = None
    pairs: Literal["auto"] | int | Sequence[tuple[Name, Name]] = "auto"
    bands: Literal["auto"] | bool = "auto"
    monotone: Mapping[Name, int | Literal["auto"]] | None = None
    knots: Mapping[Name, Sequence[Any]] | None = None
    shape: Shape | Literal["line"] | Mapping[Name, Shape | Literal["line"]] = "linear"
    offset: Name | None = None
    groups: Name | None = None
    time: Name | None = None
    counts: Name | None = None
    device: str = "cpu"
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | np.random.Generator | None = None
    verbose: bool = False
    fixed: Sequence[Name] | None = None
    random: Sequence[Name] | None = None
    spatial: Mapping[str, tuple[Name, Name]] | None = None
    extrapolate: Sequence[Name] | None = None

    _families: ClassVar[tuple[type[Family], ...]]
    """Those that a fitted model of this kind may have."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on a frame or an array, with its numbers, text, dates and missing values as they are.

        Parameters
        ----------
        X : frame or array
            From pandas, Polars, PyArrow or NumPy, or a list of rows. A Dask frame need not fit in
            memory, and is fitted on the current cluster if there is one.
        y : array-like
            The target, matched with X's rows by position.
        sample_weight : array-like, optional
            Only the ratios between weights matter. A row with zero weight is as good as absent.
            For how many rows each stands for, use `counts`.

        Returns
        -------
        self

        Examples
        --------
        >>> gf.GAMformerRegressor(pairs=0).fit(X, y).predict(X).shape
        (300,)
        """
        recipe = self._recipe()
        method = self._method(recipe.rng)
        from glassformer.common.compute import threads

        with (
            threads(self.n_jobs),
            progress_bar("Fitting", show=self.verbose) as progress,
            keeping_notes() as notes,
        ):
            read, progress = self._reader(X, y, sample_weight, progress)
            model = fit_model(read(recipe), recipe, method, progress)
        self._description, self._file_checksum = self._describe(), None
        fit = described_fit(model.history[0], self, self._description)
        self._model = replace(model, notes=tuple(notes), history=(fit,))
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `glassformer.load` opens.

        Parameters
        ----------
        path : path
            Such as "model.glass". A failed write leaves an earlier file as it was.

        Examples
        --------
        >>> model.save("model.glass")
        >>> np.array_equal(gf.load("model.glass").predict(X), model.predict(X))
        True
        """
        MODEL.write(path, *model_state(self._fitted, self._description))

    @property
    def remainder_share_(self) -> float:
        """The share of the score's variance that the tables do not show.

        Examples
        --------
        >>> model.remainder_share_  # a GAMformer is tables only
        0.0
        """
        return self._fitted.remainder_share

    @property
    def validation_scores_(self) -> dict[str, float]:
        """The measures of `evaluate`, on rows that were held out inside the fit.

        Examples
        --------
        >>> model.validation_scores_["r2"] > 0.8
        True
        """
        return dict(self._fitted.validation_scores)

    @property
    def schema_(self) -> Schema:
        """What each column was taken to be.

        Examples
        --------
        >>> [feature.kind for feature in model.schema_.features]
        ['number', 'number', 'levels']
        """
        return self._fitted.schema

    @property
    def target_name_(self) -> Name | None:
        """The name that y had at fit, if any.

        Examples
        --------
        >>> frequency.target_name_
        'claims'
        """
        return self._fitted.target_name

    @property
    def n_features_in_(self) -> int:
        """How many columns X had at fit.

        Examples
        --------
        >>> model.n_features_in_
        3
        """
        return len(self.schema_.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of X's columns at fit, if they were text.

        Examples
        --------
        >>> model.feature_names_in_.tolist()
        ['age', 'income', 'region']
        """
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

    def __getstate__(self) -> dict[str, Any]:
        """A pickle carries the model file's bytes, so that it names none of the model's classes."""
        state = dict(super().__getstate__())
        if "_model" in state:
            parts = model_state(state.pop("_model"), state.pop("_description"))
            state["_model_file"] = MODEL.to_bytes(*parts)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if "_model_file" in state:
            with MODEL.reading(state.pop("_model_file")) as (content, arrays):
                device = _device_or_cpu(state["device"]) if content["remainder"] else "cpu"
                state["_model"], state["_description"] = restore_model(content, arrays, device)
        super().__setstate__(state)

    def _reader(
        self, X: Any, y: Any, sample_weight: Any, progress: Progress
    ) -> tuple[Callable[[Recipe], TrainingTable], Progress]:
        """For a table in partitions, the progress counts the passes too."""
        source = dask_source(X, y, sample_weight) if is_partitioned(X) else X
        if not isinstance(source, Source):
            return partial(read_table, X, y, sample_weight), progress
        passes = Passes(progress)
        return partial(read_source, source, Runner(self.n_jobs, passes.count)), passes

    def _recipe(self) -> Recipe:
        self._check_arguments()
        return Recipe(
            read_target=partial(_read_training_rows, self._target_reader()),
            roles=Roles(*(getattr(self, role.name, None) for role in fields(Roles))),
            columns={name: getattr(self, name) for name in _COLUMN_ARGUMENTS},
            constraints={name: getattr(self, name) for name in _CONSTRAINTS},
            design={name: getattr(self, name) for name in ("fixed", "random", "spatial")},
            bands=self.bands,
            rng=self._rng(),
            why_whole=why_whole(vars(self)),
        )

    def _describe(self) -> Description:
        """The estimator's kind and parameters as they stand. A subclass counts as its parent."""
        kind = next(kind for kind in type(self).__mro__ if kind.__module__ == "glassformer")
        parameters = {f.name: parameter_json(getattr(self, f.name)) for f in fields(kind)}
        return Description(kind.__name__, parameters, VERSION)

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
    def _target_reader(self) -> TargetReader: ...

    @abstractmethod
    def _method(self, rng: np.random.Generator) -> Method: ...


def _read_training_rows(
    read: TargetReader, frame: Frame, y: Any, sample_weight: Any, roles: Roles
) -> tuple[Labelled, Family]:
    rows, family = read(frame, y, sample_weight, roles)
    if sample_weight is not None and roles.counts is None:
        refuse_counts_as_weights(frame, y, sample_weight, rows)
    return rows, family


def _device_or_cpu(name: str) -> str:
    """A pickle may be opened on a machine that lacks the device of its fit."""
    from glassformer.common.compute import find_device

    try:
        return str(find_device(name))
    except InputError:
        return "cpu"
