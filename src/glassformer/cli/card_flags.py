"""The settings of `card`, and the card that they ask for."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from glassformer.cli.file_flags import Columns, Numbers
from glassformer.cli.fit_settings import Flags
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    from glassformer.estimators.card import Card

_RATING = Parameter(group=Group("A rating table", sort_key=1))
_POINTS = Parameter(group=Group("A scorecard", sort_key=2))
_OF_KIND = {
    "rating table": ("base", "digits", "severity"),
    "scorecard": ("toward", "points", "odds", "pdo"),
}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class CardFlags(Flags):
    """
    Attributes:
        base: A value in a feature's base band, as COLUMN=north. May be repeated. The default is
            the band with most exposure.
        digits: The decimals of a relativity. The default is 3.
        severity: A simplified model of the cost of a claim, to multiply this model of their count
            by. The card is then of the pure premium.
        toward: The class that more points make likelier: usually the good one. Required.
        points: The total at which the odds of that class are --odds. The default is 600.
        odds: The default, 50, means 50 to 1.
        pdo: The points that double the odds. The default is 20.
        dialect: For SQL: duckdb (the default), sqlite, postgresql or spark.
        table: For SQL: the table to score, as name or schema.name. The default is data.
        target: The target's column in --data, if it is named otherwise than at fit.
        by: The column of periods in --data. Terms that change between them are marked.
        bins: Bands for --by: how many; their edges; or day, week, month, quarter or year.
        sample_weight: The column of row weights in --data. The default is the fit's.
        unweighted: The rows of --data count alike, though the fit had weights.
    """

    base: Annotated[Columns, _RATING] = None
    digits: Annotated[int | None, _RATING] = None
    severity: Annotated[Path | None, _RATING] = None
    toward: Annotated[str | None, _POINTS, Parameter(allow_leading_hyphen=True)] = None
    points: Annotated[float | None, _POINTS] = None
    odds: Annotated[float | None, _POINTS] = None
    pdo: Annotated[float | None, _POINTS] = None
    dialect: str | None = None
    table: str | None = None
    target: str | None = None
    by: str | None = None
    bins: Numbers = None
    sample_weight: str | None = None
    unweighted: bool | None = None


NO_CARD_FLAGS = CardFlags()


def open_card(path: Path, flags: CardFlags) -> "Card":
    from glassformer import Card, combine, load
    from glassformer.estimators.opening import open_model

    fitted = open_model(path)
    if isinstance(fitted, Card):
        _refuse(
            flags, list(_OF_KIND), f"{path} is a card already. Give the model that it came from"
        )
        return fitted
    kind = fitted._fitted.family.card or ("scorecard" if hasattr(fitted, "classes_") else None)
    if kind == "scorecard":
        _refuse(flags, ["rating table"], "this model has classes, so its card is a scorecard")
        return fitted.scorecard(flags.toward, **flags.given("points", "odds", "pdo"))
    _refuse(flags, ["scorecard"], "this model has no classes, so its card is a rating table")
    if flags.severity is not None:
        fitted = combine(fitted, load(flags.severity))
    return fitted.rating_table(_bases(flags.base or [], fitted), **flags.given("digits"))


def _refuse(flags: CardFlags, kinds: list[str], reason: str) -> None:
    for kind in kinds:
        if given := flags.given(*_OF_KIND[kind]):
            raise InputError(f"--{next(iter(given))} is for making a {kind}, and {reason}.")


def _bases(entries: list[str], fitted: Any) -> dict[str, str]:
    """A name or a band may hold an equals sign too, so the cut is the last after a name."""
    from glassformer.common.messages import quote

    schema = fitted.schema_
    found: dict[str, str] = {}
    names = {str(name) for name in (*schema.columns, *(f.name for f in schema.features))}
    for entry in entries:
        cuts = [at for at, letter in enumerate(entry) if letter == "="]
        if not cuts:
            raise InputError(f"--base takes COLUMN=VALUE, not {quote(entry)}.")
        cut = max((at for at in cuts if entry[:at] in names), default=cuts[0])
        if found.setdefault(entry[:cut], entry[cut + 1 :]) != entry[cut + 1 :]:
            raise InputError(f"--base gives {quote(entry[:cut])} two values.")
    return found
