"""Reading a file's rows and target in chunks, for evaluation."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from glassformer.analysis.given import Given
from glassformer.cli.console import caution
from glassformer.cli.file_flags import FileFlags
from glassformer.cli.judging_flags import TargetFlags
from glassformer.cli.new_rows import open_new_rows
from glassformer.cli.target_column import weights_of
from glassformer.cli.target_reading import TargetColumns, TargetReader
from glassformer.cli.weight_column import with_fitted_weights
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, quote
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.frames.tally import Tally
from glassformer.data.grid.counted_tables import check_without_counts
from glassformer.data.grid.counts import check_apart, read_counts, repeat_rows
from glassformer.data.grid.rows import Labelled
from glassformer.data.schema.schema import Roles
from glassformer.data.schema.targets import role_numbers
from glassformer.fitting.problem import read_for_family

_MOST_CELLS = 4_000_000  # in the terms of one chunk


def open_judged(path: Path) -> Any:
    from glassformer.estimators.opening import open_model

    return open_model(path)


@contextmanager
def open_given(
    fitted: Any, path: Path, flags: TargetFlags, file_flags: FileFlags, *, for_drift: bool = False
) -> Iterator[tuple[Given, Name | None]]:
    """The rows, and their target's name. Drift keeps rows with no target, and needs none at all."""
    model = fitted._fitted
    with open_new_rows(fitted, path, file_flags) as chunks:
        flags = with_fitted_weights(flags, [fitted], chunks.first, needs_target=not for_drift)
        columns = TargetColumns.of(fitted, flags, chunks.first, optional=for_drift)
        most_rows = max(1, _MOST_CELLS // (model.family.n_scores * len(model.terms)))
        chunks = chunks.split(most_rows)
        chunks = chunks.changed(lambda chunk: columns.aligned(chunk, fitted))
        rows = _Rows(fitted, columns, columns.reader(fitted, chunks), for_drift)
        chunks = rows.expanded(rows.that_count(chunks), most_rows)
        if for_drift:
            outcomes = None if columns.target is None else rows.outcomes
            yield Given(model, chunks, rows.unlabelled, outcomes), columns.target
        else:
            yield Given(model, chunks, rows.labelled), columns.target


@dataclass(frozen=True, eq=False)
class _Rows:
    fitted: Any
    columns: TargetColumns
    read_target: TargetReader
    keeps_all: bool
    """Even those with no target."""

    @property
    def _roles(self) -> Roles:
        """With no counts, since `expanded` has repeated the rows."""
        return replace(self.fitted.schema_.roles, counts=None)

    def unlabelled(self, frame: Frame) -> Labelled:
        weights = weights_of(frame, self.columns.weight)
        return Labelled.of(frame, np.zeros(frame.n_rows), weights, self._roles)

    def labelled(self, frame: Frame) -> Labelled:
        weights = weights_of(frame, self.columns.weight)
        family, y = self.fitted._fitted.family, self.read_target(frame)[0]
        return read_for_family(family, frame, y, weights, self._roles)[0]

    def outcomes(self, frame: Frame) -> Labelled | None:
        present = self.read_target(frame)[1]
        return self.labelled(frame.take(present)) if present.any() else None

    def that_count(self, chunks: Chunks) -> Chunks:
        """It reads the file once, checks every target, and keeps a byte a row."""
        counts = np.zeros(chunks.n_rows, bool)

        def mark(frame: Frame) -> int:
            y, present = self.read_target(frame)
            is_zero = np.ones(frame.n_rows, bool)
            if np.ndim(y) == 1:
                is_zero[present] = np.asarray(y) == 0
            kept = present | self.keeps_all
            if kept.any():
                own = frame if kept.all() else frame.take(kept)
                counts[own.index] = self._have_weight(own, is_zero[kept])
            if (checked := present & counts[frame.index]).any():
                own = frame if checked.all() else frame.take(checked)
                with Tally().chunk(own.index):
                    self.labelled(own)
            return frame.n_rows - int(present.sum())

        self._report(sum(chunks.results(mark)), chunks.n_rows)
        if not counts.any():
            raise InputError("Every row's weight, count or exposure is zero, so no row is left.")
        if counts.all():
            return chunks

        def pieces() -> Iterator[Frame]:
            return (chunk.take(own) for chunk in chunks if (own := counts[chunk.index]).any())

        return Chunks(pieces, int(counts.sum()))

    def expanded(self, chunks: Chunks, most_rows: int) -> Chunks:
        """Each row as often as its count says, under its own position in the file."""
        schema = self.fitted.schema_
        if schema.roles.counts is None:
            return chunks
        if (name := schema.roles_in(chunks.first).counts) is None:
            with Tally().chunk(chunks.first.index):
                known = None if self.columns.target is None else self.outcomes(chunks.first)
            frame, y = (chunks.first, None) if known is None else (known.frame, known.y)
            check_without_counts(frame, y, schema)
            return chunks
        if self.columns.weight is not None:
            check_apart(chunks.first, name, {"sample_weight": self.columns.weight})
        total = sum(int(read_counts(chunk, name).sum()) for chunk in chunks)

        def pieces() -> Iterator[Frame]:
            for chunk in chunks:
                counts = read_counts(chunk, name)
                cuts = np.flatnonzero(np.diff((counts.cumsum() - 1) // most_rows)) + 1
                for rows in np.split(np.arange(chunk.n_rows), cuts):
                    yield repeat_rows(chunk.take(rows), counts[rows])

        return Chunks(pieces, total)

    def _have_weight(self, frame: Frame, is_zero: np.ndarray) -> np.ndarray:
        """A target above zero with no exposure stays in, to be refused."""
        exposure, has_weight = self.fitted.schema_.roles.exposure, np.ones(frame.n_rows, bool)
        with Tally().chunk(frame.index):
            if self.columns.weight is not None:
                has_weight &= role_numbers(frame, self.columns.weight) != 0
            if (name := self.fitted.schema_.roles_in(frame).counts) is not None:
                has_weight &= read_counts(frame, name) != 0
            if exposure is not None and has_weight.any():
                own = frame if has_weight.all() else frame.take(has_weight)
                with Tally().chunk(own.index):
                    has_weight[has_weight] = (
                        role_numbers(own, exposure).astype(bool) | ~is_zero[has_weight]
                    )
        return has_weight

    def _report(self, n_lacking: int, n_rows: int) -> None:
        if self.columns.target is None or not n_lacking:
            return
        if self.keeps_all:
            caution(f"The measures leave out {counted(n_lacking, 'row')} with no target.")
        elif n_lacking == n_rows:
            raise InputError(f"The target {quote(self.columns.target)} is missing in every row.")
        else:
            caution(f"Dropped {counted(n_lacking, 'row')} with no target.")
