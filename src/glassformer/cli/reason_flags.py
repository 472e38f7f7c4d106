"""`predict --reasons`: its flags, and the columns that it adds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cyclopts import Group, Parameter

from glassformer.cli.file_flags import Columns
from glassformer.cli.fit_settings import Flags
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from glassformer.data.frames.frame import Frame

Reasons = Callable[["Frame"], "pd.DataFrame"]


@Parameter(name="*", group=Group("Reasons", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class ReasonFlags(Flags):
    """
    Attributes:
        reasons: Add the terms that push each row furthest or, on a card, that cost it most.
        top: How many reasons a row. The default is 4.
        threshold: A reason must be larger than this: on the link scale, in points, or as a loading.
        toward: For a model: a class, or higher or lower. The default is the row's predicted class,
            or higher.
        wording: For a card: what to call a term, as "income=Income too low". May be repeated.
    """

    reasons: bool = False
    top: int | None = None
    threshold: float | None = None
    toward: str | None = None
    wording: Columns = None


NO_REASON_FLAGS = ReasonFlags()


def reasons_of(model: Any, flags: ReasonFlags) -> Reasons | None:
    from glassformer.estimators.scorer import Scorer

    given = flags.given("top", "threshold", "toward", "wording")
    if not flags.reasons:
        if given:
            raise InputError(f"--{next(iter(given))} is for --reasons, so give that too.")
        return None
    if isinstance(model, Scorer) and "wording" in given:
        raise InputError("--wording is for a card's reasons. A model's bear their terms' names.")
    if not isinstance(model, Scorer) and "toward" in given:
        raise InputError("--toward is for a model. A card's reasons are what costs a row most.")
    if flags.wording:
        given["wording"] = dict(_wording(x, model._scorer.printed.by_term()) for x in flags.wording)
    return lambda frame: _in_text(model.reasons(frame, **given))


def _wording(entry: str, terms: Any) -> tuple[str, str]:
    """A term or its words may hold an equals sign too."""
    cuts = [at for at, letter in enumerate(entry) if letter == "="]
    if not cuts:
        raise InputError(f"--wording takes TERM=WORDS, not {entry!r}.")
    cut = max((at for at in cuts if entry[:at] in terms), default=cuts[0])
    return entry[:cut], entry[cut + 1 :]


def _in_text(reasons: "pd.DataFrame") -> "pd.DataFrame":
    """A file's column has one type, and the values are of many."""
    mixed = (name for name in reasons.columns if not name.startswith("effect"))
    return reasons.assign(**{name: reasons[name].map(_text).astype("string") for name in mixed})


def _text(cell: Any) -> str | None:
    import pandas as pd

    from glassformer.cards.labels import AND, MISSING
    from glassformer.data.frames.columns import cell_text

    if isinstance(cell, tuple):
        return AND.join(_text(part) or MISSING for part in cell)
    return None if pd.isna(cell) else cell_text(cell)
