"""The settings of `fit`, from its flags and from a TOML file.

The file is read here, since cyclopts' reader takes neither tables by column nor lists of pairs.
"""

import re
import tomllib
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

from cyclopts import CycloptsError, Group, Parameter, convert

from glassformer.cli.file_flags import Columns, FileFlags
from glassformer.common.errors import InputError

_COLUMNS = Parameter(group=Group("Columns", sort_key=1))
_MODEL = Parameter(group=Group("Model", sort_key=2))
_STRUCTURE = Parameter(group=Group("Tables", sort_key=3))
_RUNNING = Parameter(group=Group("Running", sort_key=4))
_TOML_ONLY = Parameter(parse=False)
_BY_COLUMN = (
    "special",
    "ordered",
    "calendar",
    "cyclic",
    "monotone",
    "knots",
    "shape",
    "spatial",
    "territories",
)
_LISTS = (
    "na",
    "skip_rows",
    "drop",
    "categorical",
    "base",
    "fixed",
    "random",
    "extrapolate",
    "hold",
    *_BY_COLUMN,
)
_TABLES = ("network", "training")


@dataclass(frozen=True, kw_only=True)
class Flags:
    """A command's settings, which a TOML file may also give. None is one that was not given."""

    def given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class FitSettings(Flags):
    """None is a setting that was not given.

    Attributes:
        target: The column to predict. Required.
        event: Survival: the column that says whether the target's time ended with the event, or
            COLUMN=VALUE.
        entry: Survival: the column of times at which rows come under observation.
        strata: Survival: a column whose levels each get a baseline of their own.
        drop: A column to leave out. May be repeated.
        categorical: A column of codes, to be read as levels. May be repeated.
        special: Codes that are not quantities, as COLUMN=-7,-8. May be repeated.
        ordered: Levels from lowest to highest, as COLUMN=C,B,A. May be repeated.
        calendar: Terms from a date, as COLUMN=weekday,month,hour, or auto. May be repeated.
        cyclic: A column whose ends meet, and its period, as COLUMN=360. May be repeated.
        century: The earliest year that a two-digit year can mean. The default is 1969.
        sample_weight: The column of row weights.
        counts: The column that says how many rows each stands for.
        exposure: The column that a total is proportional to, such as years insured.
        offset: A column to add to the score.
        groups: A column whose groups stay whole in validation, such as a patient.
        time: A column along which validation runs forward.
        method: The default, auto, chooses by the size of the table.
        task: The default is found from the target.
        family: A regressor's loss: gaussian, the default, poisson, negative_binomial, gamma,
            tweedie, huber, quantile, or binomial for successes in --exposure trials.
        tweedie_power: The power of the Tweedie family.
        quantile: Predict this quantile, such as 0.9, and not the mean.
        ordinal: The classes are in order. Words are listed from the lowest, as low,middle,high.
        intervals: Prepare prediction intervals, which predict and export then write.
        link: With log, effects multiply. auto takes it where it is clearly better. It is for the
            gaussian, huber and quantile families, whose default is identity.
        cap: Fit the effects to targets capped at this, and spread the excess evenly.
        n_bags: NAMformer: how many networks to average.
        identify: NAMformer: how the effects are told apart. The default is projection.
        checkpoint: GAMformer: a file of pretrained weights.
        pairs: auto (the default), a count, or a pair such as lat,lon. Pairs may be repeated.
        monotone: A direction for the score, as COLUMN=+1, -1, up, down or auto. May be repeated.
        knots: A column's knots, as COLUMN=25,30. With steps, bands start there. May be repeated.
        shape: linear, the default, steps, smooth or line: for all numbers, or as COLUMN=steps
            repeated.
        fixed: A column that is not shrunk, such as a treatment. May be repeated.
        random: A column of groups that each get a random intercept. May be repeated.
        spatial: A surface over latitude and longitude, as NAME=LAT,LON. May be repeated.
        extrapolate: A column whose trend goes on beyond the fitted range. May be repeated.
        bands: Work out 95% bands and p-values. By default all but the largest models get them.
        remainder: Keep NAMformer's remainder, the default, or end with tables only.
        device: Where torch runs: cpu, the default, cuda, mps, or auto for a GPU if there is one.
        n_jobs: How many threads to use. -1 is one a core.
        random_state: The seed. The default is 0.
        verbose: Show a progress bar. It is on by default.
    """

    target: Annotated[str | None, _COLUMNS] = None
    event: Annotated[str | None, _COLUMNS] = None
    entry: Annotated[str | None, _COLUMNS] = None
    strata: Annotated[str | None, _COLUMNS] = None
    drop: Annotated[Columns, _COLUMNS] = None
    categorical: Annotated[Columns, _COLUMNS] = None
    special: Annotated[Columns, _COLUMNS] = None
    ordered: Annotated[Columns, _COLUMNS] = None
    calendar: Annotated[Columns, _COLUMNS] = None
    cyclic: Annotated[Columns, _COLUMNS] = None
    century: Annotated[int | None, _COLUMNS] = None
    sample_weight: Annotated[str | None, _COLUMNS] = None
    counts: Annotated[str | None, _COLUMNS] = None
    exposure: Annotated[str | None, _COLUMNS] = None
    offset: Annotated[str | None, _COLUMNS] = None
    groups: Annotated[str | None, _COLUMNS] = None
    time: Annotated[str | None, _COLUMNS] = None
    method: Annotated[Literal["auto", "namformer", "gamformer"] | None, _MODEL] = None
    task: Annotated[Literal["regression", "classification"] | None, _MODEL] = None
    family: Annotated[str | None, _MODEL] = None
    tweedie_power: Annotated[float | None, _MODEL] = None
    quantile: Annotated[float | None, _MODEL] = None
    ordinal: Annotated[Columns, _MODEL, Parameter(consume_multiple=True)] = None
    intervals: Annotated[bool | None, _MODEL, Parameter(negative="--no-intervals")] = None
    link: Annotated[Literal["identity", "log", "auto"] | None, _MODEL] = None
    cap: Annotated[float | None, _MODEL] = None
    n_bags: Annotated[int | None, _MODEL] = None
    identify: Annotated[Literal["projection", "dropout"] | None, _MODEL] = None
    checkpoint: Annotated[Path | None, _MODEL] = None
    pairs: Annotated[Columns, _STRUCTURE] = None
    monotone: Annotated[Columns, _STRUCTURE] = None
    knots: Annotated[Columns, _STRUCTURE] = None
    shape: Annotated[Columns, _STRUCTURE] = None
    fixed: Annotated[Columns, _STRUCTURE] = None
    random: Annotated[Columns, _STRUCTURE] = None
    spatial: Annotated[Columns, _STRUCTURE] = None
    extrapolate: Annotated[Columns, _STRUCTURE] = None
    bands: Annotated[bool | None, _STRUCTURE, Parameter(negative="--no-bands")] = None
    remainder: Annotated[bool | None, _STRUCTURE, Parameter(negative="--no-remainder")] = None
    device: Annotated[str | None, _RUNNING] = None
    n_jobs: Annotated[int | None, _RUNNING] = None
    random_state: Annotated[int | None, _RUNNING] = None
    verbose: Annotated[bool | None, _RUNNING, Parameter(negative="--no-verbose")] = None
    network: Annotated[dict[str, Any] | None, _TOML_ONLY] = None
    training: Annotated[dict[str, Any] | None, _TOML_ONLY] = None

    @property
    def is_ordinal(self) -> bool:
        """The flag alone gives an empty list."""
        return self.ordinal is not None and [x.lower() for x in self.ordinal] != ["false"]

    def asked_for(self, *names: str) -> list[str]:
        """The flags, as typed, of those among these settings that are given and not off."""
        given = self.given(*names) | ({"ordinal": self.is_ordinal} if "ordinal" in names else {})
        return [f"--{name.replace('_', '-')}" for name, x in given.items() if x is not False]


NO_SETTINGS = FitSettings()
Settings = TypeVar("Settings", bound=Flags | FileFlags)


def gather_settings(
    settings: FitSettings, file_flags: FileFlags, config: Path | None
) -> tuple[str, FitSettings, FileFlags]:
    """The target, which must be named, and the flags with any TOML file filled in."""
    settings, file_flags = with_config(settings, file_flags, config)
    if settings.target is None:
        raise InputError("Name the column to predict with --target.")
    return settings.target, settings, file_flags


def with_config(
    settings: Settings, file_flags: FileFlags, path: Path | None
) -> tuple[Settings, FileFlags]:
    """Fill in from any TOML file whatever the flags do not give."""
    if path is None:
        return settings, file_flags
    config = {key.replace("-", "_"): value for key, value in _read_toml(path).items()}
    known = [field.name for field in (*fields(settings), *fields(file_flags))]
    for key in config:
        if key not in known:
            raise InputError(f"{path} has no setting {key!r}. It may hold: {', '.join(known)}.")
    return _filled(settings, config, path), _filled(file_flags, config, path)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error


def _filled(settings: Settings, config: dict[str, Any], path: Path) -> Settings:
    changes = {}
    for name, hint in get_type_hints(type(settings)).items():
        if name in config and getattr(settings, name) is None:
            try:
                changes[name] = _converted(name, hint, config[name])
            except (CycloptsError, ValueError) as error:
                raise InputError(f"In {path}, {name} cannot be {config[name]!r}.") from error
    return replace(settings, **changes)


def _converted(name: str, hint: Any, value: Any) -> Any:
    """Spell the value as its flag would be typed, so that both are checked alike."""
    if name in _BY_COLUMN and isinstance(value, dict):
        return [f"{column}={_listed(each)}" for column, each in value.items()]
    if name == "base" and isinstance(value, dict):
        return [f"{column}={each}" for column, each in value.items()]
    if isinstance(value, dict) != (name in _TABLES):
        raise ValueError(name)
    if name in _TABLES:
        return value
    if name in _LISTS and hint != bool | None:
        return _words(value)
    if name in ("ordinal", "bins"):
        return [_listed(value) if isinstance(value, list) else str(value)]
    if name == "pairs":
        return [",".join(_words(x)) for x in value] if isinstance(value, list) else [str(value)]
    if name == "bands" and value == "auto":
        return None
    (word,) = _words(value)
    return convert(hint, [word])


def _listed(value: Any) -> str:
    """The items of an array between commas, and quoted where they hold one."""
    if not isinstance(value, list):
        return str(value)
    return ",".join(
        '"' + word.replace('"', '""') + '"' if re.search('[,"]', word) else word
        for word in _words(value)
    )


def _words(value: Any) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]
