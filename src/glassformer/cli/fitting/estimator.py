"""The estimator that the settings ask for."""

import inspect
from dataclasses import replace
from typing import Any, Literal

import glassformer
from glassformer.cli.fit_settings import FitSettings
from glassformer.cli.fitting.column_flags import listed_words
from glassformer.cli.fitting.training_rows import TrainingRows
from glassformer.common.errors import InputError
from glassformer.data.grid.sample import LARGE_ROWS
from glassformer.fitting.partitioned import why_whole

_OWN_SETTINGS = {
    "namformer": ("n_bags", "identify", "network", "training", "remainder"),
    "gamformer": ("checkpoint",),
}
_FAMILY_SETTINGS = {"tweedie_power": "Tweedie", "quantile": "Quantile"}
_VALIDATION_FOLDS = 5
_CLASS_NAMES = {"namformer": "NAMformer", "gamformer": "GAMformer"}
# docs/benchmarks.md has the measurements behind this.
_ROWS_FOR_NAMFORMER, _MOST_ROWS_FOR_NAMFORMER = 1_000, 5_000_000


def settle_method(settings: FitSettings, n_rows: int) -> tuple[str, str | None]:
    """The method, and the reason for it unless the user named it."""
    if not settings.remainder:  # both methods can end without one
        settings = replace(settings, remainder=None)
    implied = {
        method: _as_written(next(iter(given)))
        for method, names in _OWN_SETTINGS.items()
        if (given := settings.given(*names))
    }
    method: str = settings.method or "auto"
    if method != "auto":
        reason, cause = None, f"--method {method}"
    elif implied:
        method, cause = next(iter(implied.items()))
        reason = f"chosen by {cause}"
    else:
        return choose_method(n_rows)
    for other, setting in implied.items():
        if other != method:
            raise InputError(f"{setting} is for {_CLASS_NAMES[other]}, and cannot go with {cause}.")
    return method, reason


def build_estimator(
    method: str, kind: str, rows: TrainingRows, settings: FitSettings, n_rows: int
) -> Any:
    arguments: dict[str, Any] = {"random_state": 0, "verbose": True, **rows.roles.given()}
    arguments |= settings.given("device", "n_jobs", "random_state", "verbose", "n_bags", "identify")
    arguments |= rows.columns | rows.structure | settings.given("bands", "link", "cap")
    if settings.given("family", *_FAMILY_SETTINGS):
        arguments["family"] = _family(settings)
    if settings.intervals:
        arguments["intervals"] = True
    if settings.is_ordinal:
        arguments["ordinal"] = _ordinal(settings.ordinal or [])
    if method == "gamformer":
        # A large fit holds out rows of itself, and those are ample.
        is_large = n_rows > LARGE_ROWS and not why_whole(vars(settings))
        folds = None if is_large else _VALIDATION_FOLDS
        arguments |= {"checkpoint": settings.checkpoint, "validation_folds": folds}
    else:
        arguments |= settings.given("remainder")
    if settings.network is not None:
        arguments["network"] = _from_table(glassformer.Transformer, "network", settings.network)
    if settings.training is not None:
        arguments["training"] = _from_table(glassformer.Training, "training", settings.training)
    return getattr(glassformer, _CLASS_NAMES[method] + kind)(**arguments)


def _as_written(setting: str) -> str:
    is_table = setting in ("network", "training")
    return f"[{setting}]" if is_table else "--" + setting.replace("_", "-")


def _family(settings: FitSettings) -> Any:
    """A name or, where a setting gives its parameter, an object."""
    family: Any = settings.family and settings.family.lower().replace("-", "_").replace(" ", "_")
    cause = f"--family {settings.family}"
    for setting, value in settings.given(*_FAMILY_SETTINGS).items():
        kind = _FAMILY_SETTINGS[setting]
        if family not in (None, kind.lower()):
            raise InputError(f"{_as_written(setting)} cannot go with {cause}.")
        family, cause = getattr(glassformer, kind)(value), _as_written(setting)
    return family


def _ordinal(entries: list[str]) -> bool | list[str]:
    classes = [word for entry in entries for word in listed_words(entry)]
    return True if [word.lower() for word in classes] in ([], ["true"]) else classes


def _from_table(kind: type, table: str, values: dict[str, Any]) -> Any:
    known = inspect.signature(kind).parameters
    values = {key.replace("-", "_"): value for key, value in values.items()}
    for key in values:
        if key not in known:
            raise InputError(f"[{table}] has no setting {key!r}. It may hold: {', '.join(known)}.")
    return kind(**values)


def choose_method(n_rows: int) -> tuple[Literal["namformer", "gamformer"], str]:
    """The method, and the reason in a few words."""
    if n_rows < _ROWS_FOR_NAMFORMER:
        return "gamformer", f"about as accurate under {_ROWS_FOR_NAMFORMER:,} rows, and quicker"
    if n_rows > _MOST_ROWS_FOR_NAMFORMER:
        return "gamformer", f"much the quicker past {_MOST_ROWS_FOR_NAMFORMER:,} rows"
    return "namformer", f"usually the more accurate from {_ROWS_FOR_NAMFORMER:,} rows"
