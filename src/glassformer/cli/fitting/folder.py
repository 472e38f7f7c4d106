"""The steps of `fit` for a folder of files, which together may exceed memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glassformer.cli.console import caution, note, say
from glassformer.cli.fit_settings import FitSettings
from glassformer.cli.fitting.estimator import build_estimator, settle_method
from glassformer.cli.fitting.steps import fit_and_save, introduce, review
from glassformer.cli.fitting.task import settle_task
from glassformer.cli.fitting.training_rows import TrainingRows, training_rows
from glassformer.cli.target_column import target_values, weights_of
from glassformer.common.arguments import require_extra
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, one_line, quietly
from glassformer.data.frames.columns import Text, cell_text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.frames.row_names import RowName
from glassformer.data.frames.sources import Chunk, Source
from glassformer.data.frames.tally import Tally
from glassformer.data.spelling.levels import UNSEEN, LevelIndex
from glassformer.files.folder import folder_source
from glassformer.files.options import FileOptions
from glassformer.fitting.partitioned import gathered, why_whole
from glassformer.fitting.storing import surveyed
from glassformer.partitions.runner import Runner

_SECONDS_TO_CONNECT = 10


def fit_folder(
    folder: Path,
    options: FileOptions,
    target: str,
    settings: FitSettings,
    out: Path,
    scheduler: str | None,
) -> Any:
    with _cluster(scheduler):
        source = folder_source(folder, options)
        head, is_whole = gathered(source, why_whole(vars(settings)))
        if is_whole:
            return fit_and_save(head.frame, target, settings, out)
        head = head.take(np.arange(1000))
        return _fit_in_pieces(source, head.frame, head.frame.own_name(target), settings, out)


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    require_extra("dask", "distributed", "--scheduler")
    from distributed import Client

    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. {one_line(error)}") from error
    with client:
        if not client.nthreads():
            note(f"The cluster at {address} has no workers yet. The fit waits for one.")
        yield


def _fit_in_pieces(
    source: Source, head: Frame, target: Any, settings: FitSettings, out: Path
) -> Any:
    """A sample from all the files settles the task, since they may be sorted by the target."""
    say(f"Reading {counted(len(source.pieces), 'file')}")
    survey = surveyed(source.changed(partial(_with_cells_of, target)), Runner(settings.n_jobs))
    task = settle_task(sample := survey.sample.frame, target, settings)
    is_classifier = task.kind == "Classifier"
    with Tally(partial(RowName.of, source.names)).chunk(sample.index):
        has_target = target_values(sample, target, is_classifier)[1]
    sample = sample.take(has_target) if has_target.any() else sample
    rows = training_rows(sample, target, is_classifier, settings, head)
    method, reason = settle_method(settings, survey.n_rows)
    model = build_estimator(method, task.kind, rows, settings, survey.n_rows)
    say(f"Method: {type(model).__name__}" + (f" ({reason})" if reason else ""))

    splitting = _Splitting.like(rows, sample, is_classifier)
    source = source.changed(survey.layout.conformed).changed(splitting)
    model.fit(replace(source, target_name=target, weight_name=splitting.weight), None)
    model.save(out)
    n_rows = model._fitted.history[0].rows
    if rows.roles.counts is None and (n_lost := survey.n_rows - n_rows):
        caution(f"Dropped {counted(n_lost, 'row')} with no target, weight or exposure.")
    with quietly():
        values = model.schema_.apply(rows.frame)
    introduce(model.schema_, values, n_rows, rows, task)
    review(model, rows, task, settings)
    return model


def _with_cells_of(target: Name, chunk: Chunk) -> Chunk:
    column = chunk.frame.column(target)
    cells = column.cells.to_pandas() if isinstance(column, Text) else pd.Series(column)
    return chunk._replace(y=cells)


@dataclass(frozen=True, eq=False)
class _Splitting:
    """Parts a file's rows into features, target and weights, as some training rows were."""

    target: Name
    weight: Name | None
    unused: list[Name]
    left_out: Any
    classes: list[Any]
    dtype: Any

    @classmethod
    def like(cls, rows: TrainingRows, sample: Frame, is_classifier: bool) -> "_Splitting":
        weight = None if rows.weights is None else rows.weights.name
        unused = [name for name in sample.names if name not in rows.frame.names]
        classes = rows.target.unique().tolist() if is_classifier else []
        return cls(
            rows.target_name, weight, unused, rows.frame.left_out, classes, rows.target.dtype
        )

    def __call__(self, chunk: Chunk) -> Chunk | None:
        frame = replace(chunk.frame, named=True)
        with Tally().chunk(frame.index):
            y, is_there = target_values(frame, self.target, bool(self.classes), self.classes)
        if not is_there.any():
            return None
        frame = frame if is_there.all() else frame.take(is_there)
        with Tally().chunk(frame.index):
            weights = weights_of(frame, self.weight)
        return Chunk(
            replace(frame.without(self.unused), left_out=self.left_out),
            pd.Series(self._spelled(y) if self.classes else y, name=self.target, dtype=self.dtype),
            None if weights is None else pd.Series(weights, name=self.weight),
        )

    def _spelled(self, labels: np.ndarray) -> np.ndarray:
        """One file may show as numbers the classes that are words beside the others'."""
        rows, own = pd.factorize(labels)
        index = LevelIndex(self.classes, range(len(self.classes)))
        codes = (index.code(cell_text(label)) for label in own)
        known = [x if k == UNSEEN else self.classes[k] for k, x in zip(codes, own, strict=True)]
        return np.array(known, dtype=object)[rows]
