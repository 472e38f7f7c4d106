"""What each column is: inferred at fit, saved with the model, and applied at predict."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote, warn
from glassformer.common.parallel import map_columns
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name, NameIndex
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.kinds import infer_feature

_ID = "an ID: nearly every row has a value of its own"


@dataclass(frozen=True)
class Roles:
    """The name of the column in each role. Only exposure and offset are needed at predict."""

    exposure: Name | None = None
    offset: Name | None = None
    groups: Name | None = None
    time: Name | None = None

    @property
    def at_predict(self) -> "Roles":
        return Roles(self.exposure, self.offset)

    def given(self) -> dict[str, Name]:
        return {role: name for role, name in vars(self).items() if name is not None}


_NO_ROLES = Roles()


@dataclass(frozen=True)
class Schema:
    """The columns of the table that a model was fitted on.

    Attributes:
        left_out: The reason for each column that is neither a feature nor in a role.
        columns: Every column of X, in order.
        named: False if X had no column names.
        na: Missing markers given at fit. They hold for new rows too.
        header: The fitted file's columns, which name those of a later file that has no header.
    """

    features: tuple[Feature, ...]
    left_out: Mapping[Name, str] = field(default_factory=dict)
    roles: Roles = _NO_ROLES
    columns: tuple[Name, ...] = ()
    named: bool = True
    na: tuple[str, ...] = ()
    header: tuple[Name, ...] = ()

    def position(self, name: Name) -> int:
        """The feature's index in ``features``."""
        if not self.named and isinstance(name, int | np.integer):
            name = f"x{name}"
        features = NameIndex([feature.name for feature in self.features], "feature")
        if name not in features and name in self.columns:
            roles = {column: f"the {role} column" for role, column in self.roles.given().items()}
            reason = {**self.left_out, **roles}.get(name)
            raise InputError(f"Column {quote(name)} is not a feature. It is {reason}.")
        return features.position(name)

    def with_markers(self, frame: Frame) -> Frame:
        """The table with the missing markers of the fit, besides its own."""
        markers = tuple(word for word in self.na if word not in frame.notation.na)
        notation = replace(frame.notation, na=frame.notation.na + markers)
        return replace(frame, notation=notation) if markers else frame

    def align(self, frame: Frame, owner: str = "the model") -> Frame:
        """The table with the names and missing markers that it would have had at fit."""
        frame = self.with_markers(frame)
        if frame.named and (self.named or all(name in frame.lookup for name in self.columns)):
            return frame
        if len(frame.names) != len(self.columns):
            raise InputError(
                f"X has {len(frame.names)} features, but {owner} is expecting "
                f"{len(self.columns)} features as input."
            )
        return replace(frame, names=self.columns, named=True)

    def apply(self, frame: Frame, owner: str = "the model") -> np.ndarray:
        """Values of shape (rows, features): NaN is missing, and level -1 was never seen."""
        frame = self.align(frame, owner)
        positions = self._positions_in(frame)
        values = np.empty((frame.n_rows, len(self.features)), order="F")
        for j, feature in enumerate(self.features):
            values[:, j] = feature.read(frame.columns[positions[j]], frame.notation)
        return values

    def _positions_in(self, frame: Frame) -> list[int]:
        absent = [feature.name for feature in self.features if feature.name not in frame.lookup]
        if len(absent) > 1:
            raise InputError(
                f"The model needs the columns {listing(absent, most=12)}, which are absent. "
                f"The table has {listing(frame.names, most=12)}."
            )
        positions = [frame.position(feature.name) for feature in self.features]
        for feature, position in zip(self.features, positions, strict=True):
            # A loose match must not hand one fitted column's values to another.
            found = frame.names[position]
            if found != feature.name and (found in self.columns or positions.count(position) > 1):
                raise InputError(f"There is no column {quote(feature.name)}, only {quote(found)}.")
        return positions


def infer_schema(
    frame: Frame,
    *,
    categorical: Iterable[Name] | None = None,
    special: Mapping[Name, Iterable[float]] | None = None,
    roles: Roles = _NO_ROLES,
) -> tuple[Schema, np.ndarray]:
    """The table's schema, and the values that ``Schema.apply`` would give for it."""
    _check_unique(frame.names)
    roles = Roles(**{role: frame.own_name(name) for role, name in roles.given().items()})
    declared = {frame.own_name(name) for name in _as_list(categorical)}
    codes = _special_codes(frame, special)
    left_out = dict(frame.left_out)
    ruled_out = {*left_out, *roles.given().values()}
    columns = [
        (n, c) for n, c in zip(frame.names, frame.columns, strict=True) if n not in ruled_out
    ]
    values = np.empty((frame.n_rows, len(columns)), order="F")

    def infer(j: int) -> Feature | None:
        name, column = columns[j]
        found = infer_feature(name, column, frame.notation, name in declared)
        if found is None:
            return None
        values[:, j] = found[1]
        return _with_special(found[0], codes[name]) if name in codes else found[0]

    inferred = list(map_columns(infer, range(len(columns)), frame.n_rows))
    features = [feature for feature in inferred if feature is not None]
    if len(features) < len(columns):
        left_out |= {name: _ID for (name, _), f in zip(columns, inferred, strict=True) if f is None}
        values = np.asfortranarray(values[:, [f is not None for f in inferred]])
    _report_left_out(left_out, any_feature=bool(features))
    schema = Schema(
        tuple(features), left_out, roles, frame.names, frame.named, frame.notation.na, frame.header
    )
    return schema, values


def _check_unique(names: tuple[Name, ...]) -> None:
    for name, count in Counter(map(str, names)).items():
        if count > 1:
            raise InputError(f"The column {quote(name)} is named twice. Rename one.")


def _as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _special_codes(frame: Frame, special: Any) -> dict[Name, tuple[float, ...]]:
    if special is None:
        return {}
    if not isinstance(special, Mapping):
        raise InputError('special must map columns to their codes, such as {"delq": [-7, -8]}.')
    return {frame.own_name(name): _finite_codes(name, codes) for name, codes in special.items()}


def _finite_codes(name: Name, codes: Any) -> tuple[float, ...]:
    try:
        numbers = np.array([float(code) for code in _as_list(codes)])
    except (TypeError, ValueError, OverflowError):
        numbers = np.array([np.nan])
    if not np.isfinite(numbers).all():
        raise InputError(f"The special codes of {quote(name)} must be finite numbers: {codes!r}.")
    return tuple(np.unique(numbers).tolist())


def _with_special(feature: Feature, codes: tuple[float, ...]) -> Feature:
    if feature.kind not in ("number", "empty"):
        raise InputError(
            f"Special codes are for a column of numbers, and {quote(feature.name)} is not one."
        )
    return replace(feature, special=codes) if feature.kind == "number" else feature


def _report_left_out(left_out: Mapping[Name, str], any_feature: bool) -> None:
    ids = [name for name, reason in left_out.items() if reason == _ID]
    note = (
        f"Left out as IDs, since nearly every row has a value of its own: {listing(ids, most=20)}. "
        "To keep one, name it as categorical."
    )
    if not any_feature:
        raise InputError("No column is left to be a feature." + (f" {note}" if ids else ""))
    if ids:
        warn(note)
