"""The schema: features and roles, inferred at fit, saved, and applied at predict."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote, warn
from glassformer.common.parallel import map_columns
from glassformer.data.frames.columns import Text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name, NameIndex
from glassformer.data.schema.column_spec import ANY_DATES, ColumnSpec, read_column_specs
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.numbered import own_row_numbers
from glassformer.data.schema.plain_rows import PlainRows
from glassformer.data.schema.terms import Found, calendar_only, column_features
from glassformer.data.spelling.decimal_marks import Habit
from glassformer.data.spelling.numbers import DECIMAL_COMMA
from glassformer.data.spelling.quantities import parse_quantity

_ID = "an ID: nearly every row has a value of its own"

StandIn = Callable[[Callable[..., list[Found]], Name, ColumnSpec], list[Feature]]
"""From the way to infer a column's features, its name and its spec, to those features."""


@dataclass(frozen=True)
class Roles:
    """The name of the column in each role. Only exposure and offset are needed at predict."""

    exposure: Name | None = None
    offset: Name | None = None
    groups: Name | None = None
    time: Name | None = None
    entry: Name | None = None
    counts: Name | None = None
    strata: Name | None = None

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
        decimal: The decimal mark of the exposure and the offset. None if not recorded.
    """

    features: tuple[Feature, ...]
    left_out: Mapping[Name, str] = field(default_factory=dict)
    roles: Roles = _NO_ROLES
    columns: tuple[Name, ...] = ()
    named: bool = True
    na: tuple[str, ...] = ()
    header: tuple[Name, ...] = ()
    decimal: str | None = None

    @property
    def feature_columns(self) -> tuple[Name, ...]:
        """The columns that the features read, each once."""
        return tuple(dict.fromkeys(feature.column for feature in self.features))

    @cached_property
    def plain_rows(self) -> PlainRows:
        return PlainRows.of(self.features, self.roles.offset, self.roles.exposure, self.na)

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

    def roles_in(self, frame: Frame) -> Roles:
        """The roles for judging these rows, which need not have the counts."""
        name = self.roles.counts
        if name is None:
            return self.roles
        # A loose match must not take the feature N for the counts n.
        others = set(self.columns) - {name}
        is_there = name in frame.lookup and frame.own_name(name) not in others
        return self.roles if is_there else replace(self.roles, counts=None)

    def with_markers(self, frame: Frame) -> Frame:
        """The table with the missing markers of the fit, besides its own."""
        markers = tuple(word for word in self.na if word not in frame.notation.na)
        notation = replace(frame.notation, na=frame.notation.na + markers)
        return replace(frame, notation=notation) if markers else frame

    def align(self, frame: Frame, owner: str = "the model") -> Frame:
        """The table with the names, missing markers and roles that it would have had at fit."""
        frame = self.with_markers(frame)
        if frame.named and (self.named or all(name in frame.lookup for name in self.columns)):
            return self._with_roles_read(frame)
        if len(frame.names) != len(self.columns):
            raise InputError(
                f"X has {len(frame.names)} features, but {owner} is expecting "
                f"{len(self.columns)} features as input."
            )
        return self._with_roles_read(replace(frame, names=self.columns, named=True))

    def apply(self, frame: Frame, owner: str = "the model") -> np.ndarray:
        """Values of shape (rows, features): NaN is missing, and level -1 was never seen."""
        frame = self.align(frame, owner)
        positions = self._positions_in(frame)
        values = np.empty((frame.n_rows, len(self.features)), order="F")
        with own_row_numbers(frame):
            # A column's features are side by side. It is read once, so that it warns once.
            for name, group in groupby(enumerate(self.features), lambda each: each[1].column):
                column, features = frame.columns[positions[name]], dict(group)
                read = next(iter(features.values())).origin.read(column, frame.notation)
                for j, feature in features.items():
                    values[:, j] = feature.transformed(read, column)
        return values

    def _with_roles_read(self, frame: Frame) -> Frame:
        """The exposure and the offset as numbers, each cell read alone as a feature's is."""
        for name in self.roles.at_predict.given().values():
            if name in frame.lookup and isinstance(text := frame.column(name), Text):
                parsed = parse_quantity(text, "number", frame.notation, name, Habit(self.decimal))
                if not parsed.unread.any():  # other text is refused where its row is used
                    columns = list(frame.columns)
                    columns[frame.position(name)] = parsed.values
                    frame = replace(frame, columns=tuple(columns))
        return frame

    def _positions_in(self, frame: Frame) -> dict[Name, int]:
        absent = [name for name in self.feature_columns if name not in frame.lookup]
        if len(absent) > 1:
            raise InputError(
                f"The model needs the columns {listing(absent, most=12)}, which are absent. "
                f"The table has {listing(frame.names, most=12)}."
            )
        positions = {name: frame.position(name) for name in self.feature_columns}
        uses = Counter(positions.values())
        for name, position in positions.items():
            # A loose match must not hand one fitted column's values to another.
            found = frame.names[position]
            if found != name and (found in self.columns or uses[position] > 1):
                raise InputError(f"There is no column {quote(name)}, only {quote(found)}.")
        return positions


def infer_schema(
    frame: Frame, *, roles: Roles = _NO_ROLES, stand_in: StandIn | None = None, **arguments: Any
) -> tuple[Schema, np.ndarray]:
    """The table's schema, and the values that ``Schema.apply`` would give for it.

    The arguments say what columns are: see `read_column_specs`. For a table in pieces the frame is
    a sample, `stand_in` gives each column, and the values mean nothing.
    """
    _check_unique(frame.names)
    roles = Roles(**{role: frame.own_name(name) for role, name in roles.given().items()})
    _check_strata(roles)
    specs, left_out = read_column_specs(frame, **arguments), dict(frame.left_out)
    ruled_out = {*left_out, *roles.given().values()}
    # The column that orders the rows gets no term unless it is extrapolated, but its calendar may.
    names = [n for n in frame.names if n not in ruled_out or n == roles.time]
    _check_calendars(specs, ruled_out - {roles.time})
    if len(names) == 1 and (trials := specs[names[0]].trials) is not None and trials.max() > 1:
        specs[names[0]] = replace(specs[names[0]], is_table=True)
    values = np.empty((frame.n_rows, len(names)), order="F")

    def infer(j: int) -> list[tuple[Feature, np.ndarray]]:
        is_time = names[j] == roles.time and not specs[names[j]].extrapolated
        read = partial(calendar_only if is_time else column_features, name=names[j])
        if stand_in is not None:
            return [(x, values[:, j]) for x in stand_in(read, names[j], specs[names[j]])]
        found = read(frame, spec=specs[names[j]])
        if len(found) != 1:
            return found
        values[:, j] = found[0][1]  # at once, so that a large table is held only once
        return [(found[0][0], values[:, j])]

    with own_row_numbers(frame):
        inferred = map_columns(infer, range(len(names)), frame.n_rows)
        by_column = dict(zip(names, inferred, strict=True))
    left_out |= {name: _ID for name in names if not by_column[name] and name != roles.time}
    found = [each for name in names for each in by_column[name]]
    _report_left_out(left_out, any_feature=bool(found))
    features = tuple(feature for feature, _ in found)
    _check_calendar_terms(features, frame, specs)
    if any(len(each) != 1 for each in by_column.values()):
        values = np.array([column for _, column in found]).T
    schema = Schema(
        features, left_out, roles, frame.names, frame.named, frame.notation.na, frame.header
    )
    return replace(schema, decimal=_decimal_mark(frame, roles.at_predict)), values


def _decimal_mark(frame: Frame, roles: Roles) -> str | None:
    marks = [
        parse_quantity(frame.column(name), "number", frame.notation, name).marks
        for name in roles.given().values()
    ]
    if not marks:
        return None
    return "," if any(DECIMAL_COMMA in each for each in marks) else "."


def _check_unique(names: tuple[Name, ...]) -> None:
    for name, count in Counter(map(str, names)).items():
        if count > 1:
            raise InputError(f"The column {quote(name)} is named twice. Rename one.")


def _check_strata(roles: Roles) -> None:
    """They may be the groups too, as matched pairs are."""
    for role, name in replace(roles, groups=None, strata=None).given().items():
        if name == roles.strata:
            raise InputError(
                f"Column {quote(name)} is given to both `{role}` and `strata`. Choose one."
            )


def _check_calendars(specs: Mapping[Name, ColumnSpec], ruled_out: set[Name]) -> None:
    for name in ruled_out & specs.keys():
        if specs[name].calendar not in (None, ANY_DATES):
            raise InputError(f"`calendar` names the column {quote(name)}, which is not a feature.")


def _check_calendar_terms(
    features: tuple[Feature, ...], frame: Frame, specs: Mapping[Name, ColumnSpec]
) -> None:
    parts = [feature.name for feature in features if feature.transform is not None]
    if taken := [name for name in parts if name in frame.names]:
        raise InputError(f"The calendar term {quote(taken[0])} has a column's name. Rename that.")
    if not parts and any(each.calendar in ("auto", ANY_DATES) for each in specs.values()):
        warn(
            "No calendar term was added: no column holds dates in which a weekday, a month or "
            "an hour comes round twice."
        )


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
