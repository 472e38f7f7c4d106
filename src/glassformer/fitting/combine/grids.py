"""Merging two models' features and axes, and moving their tables onto the result exactly."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import cell_text
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.entries import read_values
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.levels import pool_label
from glassformer.data.spelling.float32 import twins
from glassformer.data.spelling.levels import UNSEEN, Level


def joint_feature(features: Sequence[Feature]) -> Feature:
    """From one feature as each model that has it knows it."""
    first, *others = [each for each in features if each.kind != "empty"] or features[:1]
    if not others:
        return first
    [second] = others
    if any(getattr(first, x) != getattr(second, x) for x in ("kind", "period", "transform")):
        raise InputError(
            f"The two models read {quote(first.name)} differently: as {_reading(first)}, and as "
            f"{_reading(second)}. Fit both with the same `categorical` and `cyclic`."
        )
    spans = [end for each in features for end in each.span or ()]
    joint = replace(
        first,
        special=tuple(sorted({*first.special, *second.special})),
        has_missing=first.has_missing or second.has_missing,
        has_stray_text=first.has_stray_text or second.has_stray_text,
        span=(min(spans), max(spans)) if spans else None,
        role=first.role if first.role == second.role else None,
        # Each line is flat beyond its own range.
        is_line=first.is_line and second.is_line and first.span == second.span,
    )
    joint = _with_any_surface(joint, second)
    return joint if _levels_of(first) == _levels_of(second) else _with_all_levels(joint, second)


def _with_any_surface(joint: Feature, second: Feature) -> Feature:
    """Both models' longitudes must lie in the one turn of the globe that the product reads."""
    mapped = joint if joint.degrees else second
    if mapped.degrees is None:
        return joint
    ends = np.array(joint.span or ())
    is_crossed = second.degrees is not None and second.is_longitude != mapped.is_longitude
    if is_crossed or (mapped.degrees.turned(ends) != ends).any():
        raise InputError(
            f"The two models read the degrees of {quote(joint.name)} differently. Fit both with "
            "the same `spatial`, and with their longitudes written the same way."
        )
    return replace(joint, surface=mapped.surface, degrees=mapped.degrees)


def joint_axis(feature: Feature, axes: Sequence[Axis], steps: bool | None = None) -> Axis:
    """In steps if all of them are. On a curve, a jump becomes two knots with no number between."""
    numeric = [axis for axis in axes if len(axis.knots)]
    if feature.kind in ("levels", "empty"):
        return Axis.of(feature, np.empty(0))
    if steps is None:
        steps = all(axis.steps or len(axis.knots) == 1 for axis in numeric)
    jumps = [_around_jumps(axis.knots[1:]) for axis in numeric if axis.steps and not steps]
    starts = [axis.knots[1:] if steps else axis.knots for axis in numeric]
    lowest = min((axis.knots[0] for axis in numeric), default=0.0)
    knots = np.unique(np.concatenate([[lowest], *starts, *jumps]))
    return Axis.of(feature, knots, steps)


def _around_jumps(edges: np.ndarray) -> np.ndarray:
    """The number below each edge. An edge in float32 is on its upper side, so that jumps too."""
    alike = np.array(list(twins(edges)), dtype=float)
    below = np.nextafter(np.append(edges, alike), -np.inf)
    return np.concatenate([below, alike, np.nextafter(alike, np.inf)])


def transfer(old: Feature, old_axis: Axis, new: Feature, axis: Axis) -> sparse.csr_array:
    """(new entries, old entries): the weights that read an old table at each new entry."""
    if old.kind == "empty":
        entry, fraction = np.full(axis.size, old_axis.missing), np.zeros(axis.size)
    else:
        at_knots = replace(old_axis, special=()).locate(axis.knots) if len(axis.knots) else ([], [])
        rest = old_axis.locate(np.array([*_codes(old, new), *axis.special, np.nan]))
        entry = np.concatenate([at_knots[0], rest[0], [old_axis.unseen]]).astype(int)
        fraction = np.concatenate([at_knots[1], rest[1], [0.0]])
    places = np.tile(np.arange(axis.size), 2), np.append(entry, entry + (fraction > 0))
    weights = np.append(1 - fraction, fraction)
    return sparse.csr_array((weights, places), (axis.size, old_axis.size))


def _codes(old: Feature, new: Feature) -> np.ndarray:
    if _levels_of(old) == _levels_of(new):
        return np.arange(len(new.levels))
    levels = (*new.levels[:-1], new.pooled[0]) if new.pooled else new.levels
    codes = np.nan_to_num(read_values(old, [cell_text(level) for level in levels]), nan=UNSEEN)
    return np.append(codes[:-1], UNSEEN) if new.pools_unseen else codes


def _levels_of(feature: Feature) -> tuple:
    return feature.levels, feature.pooled, feature.pools_unseen


def _with_all_levels(first: Feature, second: Feature) -> Feature:
    """The largest set of levels that neither model tells apart stays pooled."""
    levels, added = _own_levels(first), _own_levels(second)
    words = {cell_text(level) for level in levels}
    levels += [level for level in added if cell_text(level) not in words]
    if any(isinstance(level, str) for level in levels):
        levels = [cell_text(level) for level in levels]
    if first.pools_unseen or second.pools_unseen:
        own = (*levels, pool_label(levels))
        return replace(first, levels=own, pooled=(), ordered=False, pools_unseen=True)
    keys = list(
        zip(*(read_values(f, list(map(cell_text, levels))) for f in (first, second)), strict=True)
    )
    [(commonest, count)] = Counter(keys).most_common(1)
    is_pooled = [bool(first.pooled or second.pooled) and count > 1 and k == commonest for k in keys]
    pooled = tuple(level for level, pool in zip(levels, is_pooled, strict=True) if pool)
    alone = tuple(level for level, pool in zip(levels, is_pooled, strict=True) if not pool)
    is_ordered = first.ordered and len(levels) == len(words)
    own = (*alone, pool_label(levels)) if pooled else alone
    return replace(first, levels=own, pooled=pooled, ordered=is_ordered)


def _own_levels(feature: Feature) -> list[Level]:
    return [
        *feature.levels[: -1 if feature.pooled or feature.pools_unseen else None],
        *feature.pooled,
    ]


def _reading(feature: Feature) -> str:
    kind = "levels" if feature.kind == "levels" else f"a {feature.kind}"
    return kind if feature.period is None else f"{kind} with the period {feature.period:g}"
