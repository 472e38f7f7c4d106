"""A file's table, split into what an estimator takes."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.cli.file_flags import column_names
from glassformer.cli.fit_settings import FitSettings
from glassformer.cli.fitting.column_flags import read_column_flags
from glassformer.cli.fitting.structure_flags import read_structure_flags
from glassformer.cli.survival_target import event_column, rows_with_times
from glassformer.cli.target_column import rows_with_target, weights_of
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import Column, Notation
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.counts import check_apart
from glassformer.data.schema.numbered import Numbered
from glassformer.data.schema.schema import Roles
from glassformer.data.spelling.quantities import parse_quantity

_FEWEST_ROWS = 10
_ROWS_TO_START_ANYWHERE = 500
_TIME = re.compile(r"(?i)(^|[\W_])(t|time|year|month|week|day|hour|period|age|trend)s?($|[\W_])")


@dataclass(frozen=True)
class TrainingRows:
    frame: Frame
    target: pd.Series | pd.DataFrame
    weights: pd.Series | None
    roles: Roles
    columns: dict[str, Any]
    """The estimator's arguments that say what columns are, if given."""
    dropped: list[str]
    structure: dict[str, Any]
    """The estimator's arguments that lay down the tables' form, if given."""

    @property
    def target_name(self) -> Name:
        return self.target.name if self.target.ndim == 1 else self.target.columns[0]


def training_rows(
    frame: Frame, target: str, is_classifier: bool, settings: FitSettings, head: Frame | None = None
) -> TrainingRows:
    """If the frame is a sample, `head` has the table's first rows."""
    frame = replace(frame, named=True)
    roles = settings.given("exposure", "offset", "groups", "time", "entry", "counts", "strata")
    weight = settings.given("sample_weight")
    event = {} if settings.event is None else {"event": str(event_column(frame, settings.event))}
    dropped = column_names(settings.drop, frame)
    _check_apart(frame, target, roles | weight | event, dropped)
    if settings.counts is not None:
        check_apart(frame, settings.counts, weight | event)
        frame = Numbered.of(frame)
    columns, declared = read_column_flags(settings, frame)
    structure, shaped = read_structure_flags(settings, frame)
    _check_are_features(frame, structure, {"target": target} | weight | event, dropped)
    in_use = {*map(frame.own_name, roles.values()), *declared, *shaped}
    not_in_x = [target, *weight.values(), *event.values(), *dropped]
    counters = row_counters((head or frame).without(not_in_x), in_use)  # before any is dropped
    # Messages name a row as a person counts it, whichever rows are dropped before it.
    frame = replace(frame, index=pd.RangeIndex(1, frame.n_rows + 1))
    frame, y = (
        rows_with_target(frame, target, is_classifier)
        if settings.event is None
        else rows_with_times(frame, target, settings.event)
    )
    X = replace(frame.without(not_in_x), left_out=dict.fromkeys(counters, "a row counter"))
    if not X.names:
        raise InputError("No column is left to be a feature.")
    if "categorical" in columns:  # it may name the target, to say that it holds classes
        columns["categorical"] = [x for x in columns["categorical"] if x in X.names] or None
    return TrainingRows(
        frame=X,
        target=y,
        weights=_named_weights(frame, settings.sample_weight, y.index),
        roles=Roles(**roles),
        columns=columns,
        dropped=dropped,
        structure=structure,
    )


def _named_weights(frame: Frame, name: str | None, index: pd.Index) -> pd.Series | None:
    """The model remembers their name, for the commands that come after."""
    if name is None:
        return None
    return pd.Series(weights_of(frame, name), index, name=frame.own_name(name))


def _check_apart(frame: Frame, target: str, uses: dict[str, str], dropped: list[str]) -> None:
    gone = {position for name in dropped for position in frame.lookup.positions(name)}
    for use, name in {"target": target, **uses}.items():
        flag = "--" + use.replace("_", "-")
        if frame.position(name) in gone:
            raise InputError(f"Column {quote(name)} is given to both {flag} and --drop.")
        if use != "target" and frame.position(name) == frame.position(target):
            raise InputError(f"Column {quote(name)} is given to both {flag} and --target.")


def _check_are_features(
    frame: Frame, structure: dict[str, Any], uses: dict[str, str], dropped: list[str]
) -> None:
    """The estimator never sees these columns, so it could only call them unknown."""
    named = [(x, name) for x in ("fixed", "random", "extrapolate") for name in structure.get(x, ())]
    named += [("spatial", name) for pair in structure.get("spatial", {}).values() for name in pair]
    for use, other in [*uses.items(), *(("drop", name) for name in dropped)]:
        for flag, name in named:
            if name in frame.lookup and frame.position(name) in frame.lookup.positions(other):
                raise InputError(
                    f"Column {quote(name)} is given to both --{flag} and --{use.replace('_', '-')}."
                )


def row_counters(frame: Frame, in_use: Collection[Name]) -> list[Name]:
    """Columns that go up by one a row, unless they are named as time or are all there is."""
    counters = [
        name
        for name, column in zip(frame.names, frame.columns, strict=True)
        if name not in in_use and not _TIME.search(str(name)) and _is_counter(column)
    ]
    return counters if len(counters) < len(frame.names) else []


def _is_counter(column: Column) -> bool:
    if len(column) < _FEWEST_ROWS:
        return False
    start = _numbers(column[np.arange(_FEWEST_ROWS)])
    could_start = start[0] in (0, 1) or len(column) >= _ROWS_TO_START_ANYWHERE
    return could_start and _counts_up(start) and _counts_up(_numbers(column))


def _numbers(column: Column) -> np.ndarray:
    return parse_quantity(column, "number", Notation(), "").values


def _counts_up(numbers: np.ndarray) -> bool:
    return bool((numbers[1:] == numbers[:-1] + 1).all())
