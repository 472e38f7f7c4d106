"""The steps of `fit`, from a table to a saved model, with its progress notes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from glassformer.cli.console import say
from glassformer.cli.fit_settings import FitSettings
from glassformer.cli.fitting.description import (
    describe_model,
    describe_schema,
    point_out_changing_effects,
    point_out_leak,
    point_out_log_link,
    suggest_categorical,
)
from glassformer.cli.fitting.estimator import build_estimator, settle_method
from glassformer.cli.fitting.task import Task, settle_task
from glassformer.cli.fitting.training_rows import TrainingRows, training_rows
from glassformer.cli.outputs import after_saving
from glassformer.common.messages import counted, quote
from glassformer.data.frames.frame import Frame
from glassformer.data.grid.counts import expanded
from glassformer.data.schema.schema import Schema
from glassformer.fitting.problem import read_features


def fit_and_save(
    frame: Frame,
    target: str,
    settings: FitSettings,
    out: Path,
    adjust: Callable[[Any, TrainingRows], Any] | None = None,
) -> Any:
    """`adjust` takes the estimator that the settings ask for, and gives the one to fit."""
    task = settle_task(frame, target, settings)
    rows = training_rows(frame, target, task.kind == "Classifier", settings)
    whole = expanded(rows.frame, rows.roles.counts)
    method, reason = settle_method(settings, whole.n_rows)
    model = build_estimator(method, task.kind, rows, settings, whole.n_rows)
    schema, values = read_features(whole, model._recipe())

    introduce(schema, values, len(values), rows, task)
    say(f"Method: {type(model).__name__}" + (f" ({reason})" if reason else ""))

    if adjust is not None:
        model = adjust(model, rows)
    model.fit(rows.frame, rows.target, sample_weight=rows.weights)
    model.save(out)  # first, so that a closed pipe cannot cost a long fit
    review(model, rows, task, settings)
    return model


def introduce(
    schema: Schema, values: np.ndarray, n_rows: int, rows: TrainingRows, task: Task
) -> None:
    say(f"{counted(n_rows, 'row')}, {counted(len(schema.features), 'feature')}", "bold")
    describe_schema(schema, rows.dropped)
    suggest_categorical(schema, values)
    say(f"Target {quote(rows.target_name)}: {task.description}")


def review(model: Any, rows: TrainingRows, task: Task, settings: FitSettings) -> None:
    describe_model(model)
    point_out_leak(model)
    point_out_changing_effects(model)
    if task.kind == "Regressor" and settings.link is None:
        point_out_log_link(model, rows)


def finish(model: Any, out: Path, report: Path | None) -> None:
    """Say where the model is, and write any report."""
    say(f"Saved {out}")
    if report is not None:
        with after_saving(out):
            model.report(report)
        say(f"Wrote {report}")
