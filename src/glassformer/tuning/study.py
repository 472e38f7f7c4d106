"""A search's finished trials, and the file that lets it resume."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from glassformer.common.errors import InputError
from glassformer.methods.namformer.settings import Training
from glassformer.storage.atomic import replacing
from glassformer.tuning.fingerprint import Given, fingerprint
from glassformer.tuning.old_studies import from_1_to_2
from glassformer.tuning.spaces import Changes

if TYPE_CHECKING:
    from glassformer.tuning.verdict import Verdict

_KIND, _VERSION = "glassformer study", 2
_MOST_BYTES = 2**27
_OLD_DEFAULTS = {"patience": 8, "validation_fraction": 0.1}


@dataclass(frozen=True)
class Trial:
    """`losses` has the best held-out loss so far, after each epoch. If it diverged it has none."""

    changes: Changes
    state: Literal["complete", "pruned", "diverged"]
    losses: list[float]
    seconds: float


@dataclass
class Study:
    """`made_for` says what the trials' losses depend on, so that unlike ones are never compared."""

    path: Path | None
    made_for: dict[str, Any]
    seed: int
    trials: list[Trial] = field(default_factory=list)
    checksum: str | None = None
    """That of the file, as this search last read or wrote it."""
    verdict: "Verdict | None" = None
    """On the best trial, if that had to prove itself. It is not saved."""

    @property
    def best(self) -> Trial | None:
        scored = (trial for trial in self.trials if trial.losses)
        return min(scored, key=lambda trial: trial.losses[-1], default=None)

    @property
    def chosen(self) -> Changes:
        """What the final model changes."""
        is_proven = self.verdict is None or self.verdict.is_clear
        return self.best.changes if self.best and is_proven else {}

    def save(self) -> None:
        if self.path is None:
            return
        if _holds_anything(self.path) and _read(self.path)["checksum"] != self.checksum:
            raise InputError(
                f"Another search has written to the study {self.path}, and its trials would be "
                "lost. Give each running search its own file."
            )
        content = {"kind": _KIND, "version": _VERSION, "made_for": self.made_for, "seed": self.seed}
        content["trials"] = [asdict(trial) for trial in self.trials]
        self.checksum = _checksum(content)
        with replacing(self.path) as temporary:
            temporary.write_text(json.dumps(content | {"checksum": self.checksum}))


def open_study(
    path: str | os.PathLike[str] | None, given: Given, settings: dict[str, Any], seed: int
) -> Study:
    """The study of these rows and settings in the file, or a new one with this seed."""
    made_for = settings | {"data": fingerprint(given)}
    made_for = json.loads(json.dumps(made_for, default=_plain))
    study = Study(None if path is None else Path(path), made_for, seed)
    if study.path is None or not _holds_anything(study.path):
        study.save()  # now, so that a path that cannot be written costs no trial
        return study
    content = _read(study.path)
    if content["version"] == 1:
        content = from_1_to_2(content, made_for, given)
    saved = content["made_for"]
    for name, old in _OLD_DEFAULTS.items():  # a study of the defaults is still one
        if saved.get(name) == old and made_for.get(name) == getattr(Training, name):
            saved[name] = made_for[name]
    others = [name for name, value in made_for.items() if saved.get(name) != value]
    if others:
        what = "other data" if "data" in others else f"other settings ({', '.join(others)})"
        raise InputError(f"The study {path} was made for {what}. Name a new file to start again.")
    trials = [Trial(**trial) for trial in content["trials"]]
    return Study(study.path, made_for, content["seed"], trials, content["checksum"])


def _holds_anything(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _read(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes()) if path.stat().st_size < _MOST_BYTES else None
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("kind") != _KIND:
        raise InputError(f"{path} is not a study, or is damaged. Name a new file to start one.")
    if content.get("version") not in range(1, _VERSION + 1):
        raise InputError(f"The study {path} is from a newer release. Upgrade glassformer.")
    if content.get("checksum") != _checksum(content):
        raise InputError(f"The study {path} is damaged. Name a new file to start again.")
    return content


def _checksum(content: dict[str, Any]) -> str:
    covered = {name: part for name, part in content.items() if name != "checksum"}
    return hashlib.sha256(json.dumps(covered).encode()).hexdigest()


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else repr(value)
