"""A schema's fields as plain JSON data, checked on the way back."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from glassformer.common.errors import InputError
from glassformer.data.frames.limits import MAX_COLUMNS, MAX_LEVELS
from glassformer.data.frames.names import Name
from glassformer.data.schema.feature import Feature, Kind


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


Check = Callable[[Any], bool]


def _of(*kinds: type) -> Check:
    return lambda value: type(value) in kinds and (type(value) is not float or math.isfinite(value))


def _list_of(check: Check, most: int) -> Check:
    return lambda value: isinstance(value, list) and len(value) <= most and all(map(check, value))


def _is_reason(pair: Any) -> bool:
    return isinstance(pair, list) and len(pair) == 2 and _NAME(pair[0]) and _of(str)(pair[1])


_NAME = _of(str, int)
_LEVELS = _list_of(_of(str, int, float, bool), MAX_LEVELS)
_FEATURE: dict[str, Check] = {
    "name": _NAME,
    "kind": lambda kind: kind in get_args(Kind),
    "levels": _LEVELS,
    "special": _list_of(_of(float), MAX_LEVELS),
    "has_missing": _of(bool),
    "pooled": _LEVELS,
    "has_stray_text": _of(bool),
    "written_as": _of(str, type(None)),
}
_ROLES: dict[str, Check] = dict.fromkeys(vars(Roles()), _of(str, int, type(None)))
_SCHEMA: dict[str, Check] = {
    "features": _list_of(_of(dict), MAX_COLUMNS),
    "left_out": _list_of(_is_reason, MAX_COLUMNS),
    "roles": _of(dict),
    "columns": _list_of(_NAME, MAX_COLUMNS),
    "named": _of(bool),
    "na": _list_of(_of(str), MAX_LEVELS),
    "header": _list_of(_NAME, MAX_COLUMNS),
}


def write_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    return _plain(fields, _SCHEMA) | {
        "features": [_plain(vars(feature), _FEATURE) for feature in fields["features"]],
        # Pairs, since a JSON object would turn an integer name into text.
        "left_out": [list(pair) for pair in fields["left_out"].items()],
        "roles": _plain(vars(fields["roles"]), _ROLES),
    }


def read_fields(data: Any) -> dict[str, Any]:
    fields = _checked(data, _SCHEMA)
    features = tuple(_read_feature(entry) for entry in fields["features"])
    roles = Roles(**_checked(fields["roles"], _ROLES))
    names = [feature.name for feature in features]
    _require(len(set(names)) == len(names) > 0, "features")
    _require({*names, *roles.given().values()} <= set(fields["columns"]), "columns")
    return fields | {"features": features, "left_out": dict(fields["left_out"]), "roles": roles}


def _read_feature(data: Any) -> Feature:
    feature = Feature(**_checked(data, _FEATURE))
    levels = feature.levels + feature.pooled
    _require(bool(feature.levels) == bool(levels) == (feature.kind == "levels"), "levels")
    _require(len(set(levels)) == len(levels), "levels")
    _require(feature.kind == "number" or not feature.special, "special")
    return feature


def _plain(fields: Mapping[str, Any], checks: Mapping[str, Check]) -> dict[str, Any]:
    return {k: list(fields[k]) if isinstance(fields[k], tuple) else fields[k] for k in checks}


def _checked(data: Any, checks: Mapping[str, Check]) -> dict[str, Any]:
    _require(isinstance(data, dict) and data.keys() == checks.keys(), "set of fields")
    for key, check in checks.items():
        _require(check(data[key]), key)
    return {key: tuple(value) if isinstance(value, list) else value for key, value in data.items()}


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise InputError(f"The saved schema is damaged: invalid {what}.")
