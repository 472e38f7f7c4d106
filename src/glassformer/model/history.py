"""The steps that led to a model or a card. They hold no time, so a repeated fit repeats them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.common.release import VERSION
from glassformer.data.grid.checksum import checksum_of, row_hashes
from glassformer.data.grid.sample import Sample

UNRECORDED = "unrecorded"
"""The action of a step that stands for some that a file does not tell."""


@dataclass(frozen=True)
class Step:
    """One row of `history`."""

    action: str
    term: str | None = None
    band: str | None = None
    old: float | None = None
    new: float | None = None
    rows: int | None = None
    checksum: str | None = None
    """Of the rows that the step read."""
    model: str | None = None
    """The estimator that was fitted, or the checksum of the model that a card was made from."""
    settings: str | None = None
    note: str | None = None
    version: str | None = None

    def __str__(self) -> str:
        """In one line, with whatever it has."""
        old, new = ("none" if x is None else f"{x:.12g}" for x in (self.old, self.new))
        parts = (
            ", ".join(filter(None, (self.term, self.band))),
            f"from {old} to {new}" if (self.old, self.new) != (None, None) else None,
            self.model and f"model {self.model}",
            self.settings,
            self.rows
            and f"{self.rows:,} rows" + f", checksum {self.checksum}" * bool(self.checksum),
            self.note and self.note.removesuffix("."),
            self.version and f"glassformer {self.version}",
        )
        return f"{self.action}: {'; '.join(part for part in parts if part)}"


def step(
    action: str,
    sample: Sample | None = None,
    *,
    term: Any = None,
    band: str | None = None,
    old: float | None = None,
    new: float | None = None,
    model: str | None = None,
    note: str | None = None,
    **settings: Any,
) -> Step:
    """One that this release takes now, on these rows. Settings that are None are left out."""
    return Step(
        action,
        None if term is None else str(term),
        band,
        _figure(old),
        _figure(new),
        None if sample is None else len(sample),
        None if sample is None else checksum_of(row_hashes(sample)),
        model,
        settings_text(settings, lambda x: repr(_plain(x))),
        note,
        VERSION,
    )


def with_note(earlier: Step, note: str | None) -> Step:
    return replace(earlier, note=" ".join(filter(None, (earlier.note, note))) or None)


def settings_text(settings: Mapping[str, Any], spell: Callable[[Any], str]) -> str | None:
    """As they would be written in a call. Those that are None are left out."""
    return ", ".join(f"{name}={spell(x)}" for name, x in settings.items() if x is not None) or None


def spelled(value: Any) -> str:
    """A parameter as a model file holds it, written as it would be in Python."""
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    if not isinstance(value, dict):
        return repr(value)
    kind, inner = value["kind"], value["value"]
    if kind == "dict":
        return "{" + ", ".join(f"{spelled(key)}: {spelled(x)}" for key, x in inner) + "}"
    if kind == "tuple":
        return f"({', '.join(map(spelled, inner))})"
    return f"{kind}({', '.join(f'{name}={spelled(x)}' for name, x in inner.items())})"


def history_frame(steps: Sequence[Step]) -> pd.DataFrame:
    index = pd.RangeIndex(1, len(steps) + 1, name="step")
    columns = [field.name for field in fields(Step)]
    frame = pd.DataFrame([asdict(each) for each in steps], index, columns)
    return frame.astype({"old": float, "new": float, "rows": "Int64"})


def _figure(number: float | None) -> float | None:
    return float(number) if number is not None and np.isfinite(number) else None


def _plain(value: Any) -> Any:
    """Without NumPy's types in its text, or a set's order, which changes from run to run."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(x) for key, x in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    if isinstance(value, list | np.ndarray | pd.Index | pd.Series):
        return [*map(_plain, value)]
    if isinstance(value, np.generic):
        return str(value) if value.dtype.kind in "Mm" else value.item()
    return value
