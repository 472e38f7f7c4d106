"""The report's section on constraints and edits."""

from dataclasses import dataclass

import numpy as np

from glassformer.common.messages import short
from glassformer.model.model import AdditiveModel, Edit
from glassformer.report import pictures
from glassformer.report.facts import LONGEST_NAME

_MOST_DRAWN = 24
_ACTIONS = {
    "edit": "Given new values",
    "monotonize up": "Made never to fall",
    "monotonize down": "Made never to rise",
}


@dataclass(frozen=True)
class EditRecord:
    term: str
    action: str
    is_pair: bool
    largest: tuple[float, float]
    """The entry that moved furthest, before and after."""
    intercept_change: float
    picture: pictures.Picture | None


def constraints(model: AdditiveModel) -> list[tuple[str, int]]:
    names = model.term_names
    return [(short(names[j], LONGEST_NAME), sign) for j, sign in model.monotone.items()]


def edit_records(model: AdditiveModel) -> list[EditRecord]:
    """In the order that they were made. Only the latest are drawn."""
    first_drawn = len(model.edits) - _MOST_DRAWN
    return [_record(model, edit, k >= first_drawn) for k, edit in enumerate(model.edits)]


def _record(model: AdditiveModel, edit: Edit, is_drawn: bool) -> EditRecord:
    furthest = np.abs(edit.after - edit.before).argmax()
    return EditRecord(
        short(model.term_names[edit.position], 2 * LONGEST_NAME),
        _ACTIONS.get(edit.action, edit.action),
        edit.position >= len(model.schema.features),
        (edit.before.flat[furthest], edit.after.flat[furthest]),
        edit.intercept_change,
        pictures.before_and_after(model, edit) if is_drawn else None,
    )
