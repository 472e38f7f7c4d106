"""Rows sorted into segments by some of their columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.given import Given
from glassformer.analysis.segmentation import Bins, Segmentation, by_bin, by_calendar, by_level
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.schema.feature import Feature, quantity_feature
from glassformer.data.schema.kinds import find_quantity
from glassformer.data.schema.schema import Schema
from glassformer.families.base import Family, ScoredRows
from glassformer.families.batches import Batches, Shelf

AnyBins = Bins | Mapping[Name, Bins] | None


@dataclass(frozen=True)
class By:
    """What to segment by: a column or a feature, and the name that results give it."""

    column: Name
    name: Name


@dataclass(frozen=True, eq=False)
class Segments:
    """Each combination of the splits' labels has a code. With no split, all rows have zero."""

    names: tuple[Name, ...] = ()
    segmentations: tuple[Segmentation, ...] = ()

    @classmethod
    def of(
        cls, given: Given, by: Sequence[By], bins: AnyBins, *, bins_numbers: bool = False
    ) -> tuple["Segments", Given]:
        """The segments, and the rows made ready for them. Numbers need `bins` to be binned."""
        schema, names, segmentations = given.model.schema, [each.name for each in by], []
        if isinstance(bins, Mapping) and (unknown := [key for key in bins if key not in names]):
            raise InputError(f"`bins` names {listing(unknown)}, which `by` does not.")
        is_used = bins is None or isinstance(bins, Mapping)
        for each in by:
            own = bins.get(each.name) if isinstance(bins, Mapping) else bins
            feature = own_feature(schema, given.chunks.first, each.column)
            quantity = None
            if own is not None or bins_numbers:
                quantity = quantity_of(given.chunks.first, each.column, feature)
            if quantity is not None:
                is_used = True
                segmentations.append(by_bin(given.chunks, quantity, own))
            elif own is not None and isinstance(bins, Mapping):
                raise InputError(f"`bins` bands numbers and dates, and {quote(each.name)} is none.")
            elif feature is not None and feature.transform is not None:
                segmentations.append(by_calendar(feature))
            else:
                segmentations.append(by_level(given.chunks, each.column, feature))
        if not is_used:
            raise InputError("`bins` bands a column of numbers or dates, and `by` names none.")
        if prod(len(x.labels) for x in segmentations) >= 2**63:
            raise InputError(f"{listing(names)} have too many values between them.")
        return cls(tuple(names), tuple(segmentations)), given

    def discreet(self, frame: Frame) -> "Segments":
        """For a page, which names no label that few of these rows have."""
        return replace(self, segmentations=tuple(x.discreet(frame) for x in self.segmentations))

    def codes(self, frame: Frame) -> np.ndarray:
        if not self.segmentations:
            return np.zeros(frame.n_rows, int)
        return np.ravel_multi_index([x.codes(frame) for x in self.segmentations], self._shape)

    def shown(self, present: Iterable[int]) -> list[int]:
        """These codes in order and, for one column, those of any bin or period with no rows."""
        if len(self.segmentations) != 1:
            return sorted(set(present))
        return sorted({*present, *self.segmentations[0].always} - {*self.segmentations[0].hidden})

    def labels(self, codes: Sequence[int]) -> list[list[Any]]:
        """A list for each column."""
        places = np.unravel_index(np.array(codes, int), self._shape) if self.segmentations else ()
        return [
            [s.labels[k] for k in own] for s, own in zip(self.segmentations, places, strict=True)
        ]

    def index(self, codes: Sequence[int], *inner: pd.Index) -> pd.Index:
        """A row for each segment and, within it, each of the rows of any `inner` levels."""
        size = len(inner[0]) if inner else 1
        levels = [
            _level(labels, name).repeat(size)
            for labels, name in zip(self.labels(codes), self.names, strict=True)
        ]
        levels += [level[np.tile(np.arange(size), len(codes))] for level in inner]
        if len(levels) < 2:
            return levels[0] if levels else pd.Index(["all"])
        places, distinct = zip(*(level.factorize() for level in levels), strict=True)
        return pd.MultiIndex(distinct, places, names=[level.name for level in levels])

    def texts(self, codes: Sequence[int]) -> list[str]:
        lines = zip(*self.labels(codes), strict=True) if self.segmentations else [("all",)]
        return [", ".join(map(label_text, line)) for line in lines]

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(len(x.labels) for x in self.segmentations)


@dataclass(eq=False)
class Segmented:
    """Scored rows, gathered by their segment's code."""

    family: Family
    shelf: Shelf = field(default_factory=Shelf)
    batches: dict[int, Batches] = field(default_factory=dict)

    def add(self, codes: np.ndarray, rows: ScoredRows) -> "Segmented":
        for code, own in members(codes):
            batches = self.batches.setdefault(code, Batches(self.family, self.shelf))
            batches.add(rows if len(own) == len(rows) else rows.take(own))
        return self


def members(codes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each code that occurs, and its rows."""
    order = codes.argsort(kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        yield int(codes[own[0]]), own


def label_text(label: Any) -> str:
    if isinstance(label, pd.Interval):
        closing = "]" if label.closed_right else ")"
        return f"[{label_text(label.left)}, {label_text(label.right)}{closing}"
    if label is None or pd.isna(label):
        return "missing"
    if isinstance(label, float):
        return f"{label:.10g}"
    return str(label).removesuffix(" 00:00:00") if isinstance(label, pd.Timestamp) else str(label)


def _level(labels: list[Any], name: Name) -> pd.Index:
    """Bins that are closed on different sides cannot share pandas' own type."""
    has_intervals = any(isinstance(label, pd.Interval) for label in labels)
    return pd.Index(labels, dtype=object if has_intervals else None, name=name)


def own_feature(schema: Schema, frame: Frame, name: Name) -> Feature | None:
    features = {feature.name: feature for feature in schema.features}
    return features[name] if name in features else features.get(frame.own_name(name))


def quantity_of(frame: Frame, name: Name, feature: Feature | None) -> Feature | None:
    """The column as numbers, dates or durations, unless it holds levels."""
    if feature is not None and feature.kind != "empty":
        return None if feature.kind == "levels" else feature
    column = frame.column(name)
    if (found := find_quantity(name, column, frame.notation)) is None:
        return None
    kind, parsed = found
    return quantity_feature(frame.own_name(name), kind, parsed, column, frame.notation)
