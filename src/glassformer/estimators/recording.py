"""A model's `history`, and the steps that its methods add."""

from dataclasses import MISSING, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.cards.printed import Printed
from glassformer.common.messages import counted, listing
from glassformer.data.grid.sample import Sample
from glassformer.estimators.fitted import Fitted
from glassformer.model.history import Step, history_frame, settings_text, spelled, step
from glassformer.model.model import AdditiveModel, Description
from glassformer.model.terms import shown_terms
from glassformer.model_file.migrations import MODEL
from glassformer.model_file.model import model_state
from glassformer.model_file.parameters import parameter_json


class Recording(Fitted):
    @property
    def history(self) -> pd.DataFrame:
        """A row for each step that made this model: its fit, and each change since.

        `action` says which. A step that read data has its count of `rows` and their `checksum`,
        and each has its `settings` and glassformer's `version`. The fit's settings are those that
        differ from the defaults. The history is saved with the model, and passed on to its cards.

        Examples
        --------
        >>> model.monotonize("age", +1).history["action"].tolist()
        ['fit', 'monotonize']
        >>> int(model.history.loc[1, "rows"])
        300
        """
        return history_frame(self._fitted.history)

    def _recorded(self, card: Printed, action: str, **settings: Any) -> Printed:
        """A card that was just made of this model, with where it came from."""
        model = self._fitted
        checksum = self._file_checksum or MODEL.checksum(*model_state(model, self._description))
        history = (*model.history, step(action, model=checksum, **settings))
        notes = (*card.notes, *filter(None, [model.cap_note]))
        return replace(card, history=history, cap=model.cap, notes=notes)


def described_fit(fit: Step, estimator: Any, description: Description) -> Step:
    """With the estimator, and those of its settings that are not the defaults."""
    defaults = {x.name: x.default for x in fields(estimator) if x.default is not MISSING}
    given = {
        name: x
        for name, x in description.parameters.items()
        if name != "verbose" and (name not in defaults or x != parameter_json(defaults[name]))
    }
    return replace(fit, model=description.estimator, settings=settings_text(given, spelled))


def edit_step(edited: AdditiveModel, sample: Sample | None) -> Step:
    """Of the model's last edit, which kept the total on any `sample`."""
    edit = edited.edits[-1]
    action, _, way = edit.action.partition(" ")
    # The term was centred again, so the values that stayed are those that moved alike.
    change = (edit.after - edit.before).reshape(-1, edit.after.shape[-1])
    moves, counts = np.unique(change.round(9), axis=0, return_counts=True)
    size = np.abs(change - moves[counts.argmax()]).max()
    note = (
        f"Against the rest of the table, {counted(len(change) - int(counts.max()), 'value')} "
        f"moved, by at most {size:.4g} on the link scale."
    )
    direction = {"up": 1, "down": -1}.get(way)
    term = edited.terms[edit.position].name
    return step(action, sample, term=term, note=note, direction=direction)


def dropped_note(before: AdditiveModel, after: AdditiveModel) -> str:
    kept = set(after.term_names)
    dropped = [x.name for x in shown_terms(before.terms).values() if x.name not in kept]
    return f"Dropped {listing(dropped, most=100)}." if dropped else "No term was dropped."
