"""Detecting total and subtotal rows within a table.

A label proves nothing, since a loss or a gastrectomy may be "Total". The figures decide.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, warn
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Column, Text
from glassformer.data.frames.frame import Frame
from glassformer.data.spelling.numbers import both_readings
from glassformer.data.spelling.parsed import as_mask

_ROWS_JUDGED = 50_000
_MOST_PLACES = 5
_ROUNDING = 2e-3
_WORDS = r"(?:sub[- ]?)?(?:total[es]?|tota(?:al|ux))|sum(?:me|a)?|(?:ins)?gesamt|razem"
_OTHER_SCRIPTS = "итого|всего|合计|合計|总计|総計|小计|小計"
_TOTAL = rf"(?:grand )?(?:{_WORDS}|{_OTHER_SCRIPTS}):?"
_MENTION = rf"\b(?:{_WORDS})\b|{_OTHER_SCRIPTS}"

_Label = tuple[int, bool]  # its column, and whether it is "Total" alone or says more
_Verdict = Literal["sums", "doubtful", "data"]


def is_total(cell: str) -> bool:
    return re.fullmatch(_TOTAL, cell, re.IGNORECASE) is not None


def without_sums(chunks: Chunks, place: Callable[[int], str]) -> Chunks:
    """The first rows settle which labels mark a sum. `place` says where in the file a row is."""
    start = _Start(chunks)
    # Subtotals and totals add up only together, but one of the labels may be a plain level.
    choices = [start.labels, *([label] for label in start.labels if len(start.labels) > 1)]
    verdicts = [start.judge(labels) if labels else "data" for labels in choices]
    verdict = next((each for each in ("sums", "doubtful") if each in verdicts), None)
    if verdict is None:
        return replace(chunks, place=place)
    labels = choices[verdicts.index(verdict)]
    rows = np.concatenate([_positions(x)[_labelled(x.columns, labels)] for x in chunks])
    places = ", ".join(map(place, rows[:_MOST_PLACES].tolist()))
    places += f" and {len(rows) - _MOST_PLACES:,} more" * (len(rows) > _MOST_PLACES)
    if verdict == "doubtful":
        raise InputError(
            f"It has {counted(len(rows), 'row')} labelled as a total, on {places}, which may be "
            "sums of others. Remove them or use --skip-rows. If they are data, rename the level."
        )
    warn(f"Skipped {counted(len(rows), 'total')} of the rows above, on {places}.")

    def tables() -> Iterator[Frame]:
        return (chunk.take(~np.isin(_positions(chunk), rows)) for chunk in chunks)

    kept_before = rows - np.arange(len(rows))
    return replace(
        Chunks.of(tables, chunks.n_rows - len(rows)),
        place=lambda row: place(row + int(kept_before.searchsorted(row, side="right"))),
    )


class _Start:
    """A table's first rows, as they lie in its chunks."""

    def __init__(self, chunks: Chunks) -> None:
        self._parts: list[list[Column]] = []
        left = _ROWS_JUDGED
        for chunk in chunks:
            self._parts.append([_first(column, left) for column in chunk.columns])
            if (left := left - chunk.n_rows) <= 0:
                break
        columns = {j for part in self._parts for j, x in enumerate(part) if _mentions_total(x)}
        labels = [(j, is_plain) for j in sorted(columns) for is_plain in (True, False)]
        self.labels = [label for label in labels if self._rows([label]).any()]

    def judge(self, labels: Sequence[_Label]) -> _Verdict:
        rows = self._rows(labels)
        if rows.all():
            return "data"
        columns = [_Figures(values, rows) for values in self._numbers]
        if any(column.are_sums_of_rows_above() for column in columns):
            return "sums"
        is_plain = all(is_plain for _, is_plain in labels)
        has_hole = is_plain and any(column.is_empty_in_totals() for column in columns)
        return "doubtful" if has_hole or any(x.may_be_sums() for x in columns) else "data"

    def _rows(self, labels: Sequence[_Label]) -> np.ndarray:
        return np.concatenate([_labelled(part, labels) for part in self._parts])

    @cached_property
    def _numbers(self) -> list[np.ndarray]:
        """Each column by both decimal marks, since the file's is not yet known."""
        columns = (np.hstack(list(map(_readings, x))) for x in zip(*self._parts, strict=True))
        return [values for column in columns for values in column if np.isfinite(values).any()]


@dataclass(frozen=True)
class _Figures:
    """One column's numbers, and which of its rows are labelled as totals."""

    values: np.ndarray
    is_labelled: np.ndarray

    def are_sums_of_rows_above(self) -> bool:
        equal, telling = self._matches(step=1)
        return bool(equal.all()) and self._beyond_chance(telling)

    def may_be_sums(self) -> bool:
        """Half are sums of the rows above or below, or together they count the others again."""
        for step in (1, -1):
            telling = self._matches(step)[1]
            if 2 * telling.sum() >= len(telling) and self._beyond_chance(telling):
                return True
        own, others = self._filled[self.is_labelled], self._filled[~self.is_labelled]
        is_large = 2 * len(own) <= len(others) and own.max() > max(others.max(), 100)
        return is_large and bool(np.isclose(own.sum(), others.sum() * np.arange(1, 4), 1e-6).any())

    def is_empty_in_totals(self) -> bool:
        """As an ID or a year is, though a level that is common may lack a figure too."""
        is_rare = 4 * self.is_labelled.sum() <= len(self.values)
        return bool(is_rare and (np.isnan(self.values) == self.is_labelled).all())

    @cached_property
    def _filled(self) -> np.ndarray:
        return np.where(np.abs(self.values) < 1e100, self.values, 0.0)

    def _matches(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        """Which totals equal the rows that lead up to them, and which of those add up several."""
        values, labelled = self._filled[::step], self.is_labelled[::step]
        parts = np.where(labelled, 0.0, values)
        grand = np.cumsum([parts, parts != 0, ~labelled], axis=1)[:, labelled]
        group = np.diff(grand, prepend=0)
        is_higher = group[2] == 0  # it follows another total, so it sums groups
        group[:, is_higher] = np.diff(grand[:, is_higher], prepend=0)
        sums, n_parts, _ = np.stack([group, grand], axis=1)
        equal = np.isclose(values[labelled], sums, rtol=_ROUNDING)
        return equal.any(axis=0)[::step], (equal & (n_parts > 1)).any(axis=0)[::step]

    def _beyond_chance(self, telling: np.ndarray) -> bool:
        """A small count may equal the sum of those above it by luck, once or twice."""
        totals = self._filled[self.is_labelled][telling]
        return len(totals) > 2 or bool(((np.abs(totals) >= 10) | (totals % 1 != 0)).any())


def _positions(chunk: Frame) -> np.ndarray:
    return np.asarray(chunk.index)


def _first(column: Column, n_rows: int) -> Column:
    if len(column) <= n_rows:
        return column
    return Text(column.cells[:n_rows]) if isinstance(column, Text) else column[:n_rows]


def _readings(column: Column) -> np.ndarray:
    if isinstance(column, Text):
        words, codes = column.distinct
        return np.array(both_readings(words))[:, codes]
    values = column.astype(float) if column.dtype.kind in "iuf" else np.full(len(column), np.nan)
    return np.array([values, values])


def _labelled(columns: Sequence[Column], labels: Sequence[_Label]) -> np.ndarray:
    found = np.zeros(len(columns[0]), bool)
    for j, is_plain in labels:
        if isinstance(column := columns[j], Text):
            words, codes = column.distinct
            plain, mention = (_holds(words, pattern) for pattern in (f"^{_TOTAL}$", _MENTION))
            found |= (plain if is_plain else mention & ~plain)[codes]
    return found


def _mentions_total(column: Column) -> bool:
    return isinstance(column, Text) and bool(_holds(column.cells, _MENTION).any())


def _holds(words: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return as_mask(pc.match_substring_regex(words, pattern, ignore_case=True).fill_null(False))
