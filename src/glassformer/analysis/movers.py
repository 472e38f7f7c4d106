"""How far predictions move in each segment, when one entry of a comparison takes another's place.

A comparison keeps no columns of its rows. So each column's segments are summed while the rows are
at hand, under the rules of a page: round edges, and no segment of a few rows.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.comparison import ComparedModels, Disagreement, SegmentSums, level_of
from glassformer.analysis.fairness import check_finite
from glassformer.analysis.segmentation import Segmentation, by_bin, by_level
from glassformer.analysis.segments import label_text, own_feature, quantity_of
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, quietly, quote, warn
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import as_text
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.data.frames.names import Name, NameIndex
from glassformer.data.schema.schema import Schema
from glassformer.families.classification import Classes

ALL = "(all)"

_MOST_LEVELS = 100  # in a column that no model reads. More are likelier to be names than segments


def summed_columns(
    compared: ComparedModels,
    frame: Frame,
    schema: Schema,
    read: Collection[Name],
    but: Collection[Name],
) -> dict[Name, SegmentSums]:
    """`frame` has the compared rows, and `read` names the columns that some model reads."""
    found = {}
    for name in (x for x in frame.names if x in read or x not in but):
        with quietly(), suppress(InputError):  # a column that no model reads may hold anything
            if segments := _segments(frame, schema, name, name in read):
                found[name] = _sums(compared, segments.discreet(frame), frame)
    return found


def movers_frame(
    compared: ComparedModels, by: Any, other: Any, threshold: float | None = None
) -> pd.DataFrame:
    if by is not None and not isinstance(by, str | int | np.integer):
        frame = _as_column(compared, by)
        return movers_along(compared, frame, Schema(()), frame.names[0], other, threshold)
    if threshold is not None:
        raise InputError(
            "A comparison keeps no columns of X, so a `threshold` needs the values themselves, "
            'as in `by=X["region"]`.'
        )
    kept = compared.segments or {}
    if by is not None:
        name = _kept_name(kept, by)
        return _table(compared, kept[name], other).rename_axis(name)
    if compared.segments is None:
        warn("This comparison was saved with no segments. Give `by` a value for each row.")
    whole = Segmentation([ALL], lambda _: np.zeros(len(compared.first), int))
    tables = [
        _in_column(_table(compared, sums, other), name)
        for name, sums in [*kept.items(), (ALL, _sums(compared, whole, None))]
        if len(sums["labels"]) > 1 or name == ALL
    ]
    return pd.concat([_by_change(pd.concat(tables[:-1])), tables[-1]] if tables[1:] else tables)


def leading_movers(table: pd.DataFrame) -> pd.DataFrame:
    """The first ten of all columns' segments, and then all the rows."""
    return pd.concat([table.iloc[:-1].head(10), table.tail(1)])


def movers_along(
    compared: ComparedModels,
    frame: Frame,
    schema: Schema,
    name: Name,
    other: Any,
    threshold: float | None,
) -> pd.DataFrame:
    """Along a column that is at hand, whose segments are all shown."""
    if threshold is not None:
        check_finite("threshold", threshold)
        if compared.first.prediction.shape[1] != 2 or not 0 <= threshold <= 1:
            raise InputError("`threshold` is a probability of the second of two classes, 0 to 1.")
    segments = _segments(frame, schema, name, True)
    assert segments is not None
    sums = _sums(compared, segments, frame, threshold)
    return _table(compared, sums, other).rename_axis(name)


def _segments(frame: Frame, schema: Schema, name: Name, is_wanted: bool) -> Segmentation | None:
    chunks, feature = Chunks(lambda: iter([frame]), frame.n_rows), own_feature(schema, frame, name)
    if (quantity := quantity_of(frame, name, feature)) is not None:
        return by_bin(chunks, quantity, None)
    if is_wanted or len(as_text(frame.column(name)).distinct[0]) <= _MOST_LEVELS:
        return by_level(chunks, name, feature)
    return None


def _sums(
    compared: ComparedModels, segments: Segmentation, frame: Any, threshold: float | None = None
) -> SegmentSums:
    codes, entries = segments.codes(frame), compared.entries.values()
    counts = np.bincount(codes)
    shown = [k for k in np.flatnonzero(counts) if k not in segments.hidden]
    weight, scores = compared.first.target.weight, range(compared.family.n_scores)

    def summed(amounts: np.ndarray) -> np.ndarray:
        return np.bincount(codes, amounts)[shown]

    total = summed(weight)
    sums = {"labels": [segments.labels[k] for k in shown], "rows": counts[shown], "weight": total}
    means = [[summed(weight * level_of(rows, k)) / total for k in scores] for rows in entries]
    sums["means"] = np.array(means)
    if isinstance(compared.family, Classes):
        decisions = [
            rows.prediction.argmax(axis=1)
            if threshold is None
            else rows.prediction[:, 1] >= threshold
            for rows in entries
        ]
        differs = [own != decisions[0] for own in decisions]
        sums["decisions_changed"] = np.array([summed(x) for x in differs], int)
        sums["share_changed"] = np.array([summed(weight * x) / total for x in differs])
    return sums


def _table(compared: ComparedModels, sums: SegmentSums, other: Any) -> pd.DataFrame:
    first, other = compared.pair_with(other)
    if ranked := [name for name in (first, other) if name in compared.ranks_only]:
        raise InputError(f"{quote(ranked[0])} only ranks the rows, so it has no level to move.")
    k = list(compared.entries).index(other)
    new, old = sums["means"][[0, k]]
    score = np.abs(new - old).argmax(axis=0)
    new, old = (each[score, np.arange(len(score))] for each in (new, old))
    columns = {"rows": sums["rows"], "weight": sums["weight"]}
    if labels := compared.family.score_labels:
        columns["class"] = [labels[each] for each in score]
    # Probabilities differ, since a ratio would depend on which class is the second.
    is_ratio = "share_changed" not in sums and Disagreement.of(compared, other).is_ratio
    columns |= {f"mean: {other}": old, f"mean: {first}": new}
    columns["change"] = new / old - 1 if is_ratio else new - old
    columns |= {x: sums[x][k] for x in ("decisions_changed", "share_changed") if x in sums}
    return _by_change(pd.DataFrame(columns, pd.Index(sums["labels"], object, tupleize_cols=False)))


def _by_change(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("change", key=lambda x: -x.abs(), kind="stable")


def _in_column(table: pd.DataFrame, name: Name) -> pd.DataFrame:
    levels = [[name] * len(table), list(map(label_text, table.index))]
    return table.set_axis(pd.MultiIndex.from_arrays(levels, names=["column", "segment"]))


def _kept_name(kept: Mapping[Name, SegmentSums], by: Any) -> Name:
    names = list(kept)
    by = f"x{by}" if not isinstance(by, str) and by not in names else by
    try:
        return names[NameIndex(names, "column").position(by)]
    except InputError as error:
        has = f"It has those of {listing(names, 12)}" if names else "It has none"
        raise InputError(
            f"This comparison kept no segments of {quote(by)}. {has}. Give `by` a value for each "
            "row of X instead."
        ) from error


def _as_column(compared: ComparedModels, values: Any) -> Frame:
    """A value for each row of X, as a frame of the rows that count."""
    if not pd.api.types.is_list_like(values) or np.ndim(values) != 1:
        raise InputError(f"`by` takes a column's name or a value a row, not {quote(values)}.")
    repeats = np.ones(len(compared.first), int) if compared.repeats is None else compared.repeats
    if len(values) != len(repeats):
        raise InputError(
            f"The comparison had {counted(len(repeats), 'row')}, but `by` has {len(values):,}."
        )
    name = getattr(values, "name", None) or "segment"
    column = (values if isinstance(values, pd.Series) else pd.Series(values)).to_frame(name)
    return as_frame(column.iloc[np.arange(len(repeats)).repeat(repeats)].reset_index(drop=True))
