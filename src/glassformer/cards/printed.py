"""A card's printed lines and scale, which are all that scoring it uses."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import log, nan

from glassformer.common.arguments import check_number
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.names import Name
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.families.base import Family
from glassformer.model.histograms import ScoreCounts
from glassformer.model.history import Step

MOST_LINES = 5000


@dataclass(frozen=True)
class Line:
    """One row. Its `value` is a relativity, or points."""

    term: str
    band: str
    value: float
    lower: float = nan
    upper: float = nan
    weight: float = nan
    actual: float = nan
    fitted: float = nan
    """The value before any change by hand. NaN for a band that the fit did not have."""
    effect: float = nan
    """Its part of the score that was counted at fit, before rounding."""
    place: Callable[[], str] | None = None
    """Where it is in the file that it came from."""

    @property
    def is_changed(self) -> bool:
        return self.value != self.fitted

    def refusal(self, fault: str) -> InputError:
        return InputError(f"{self.name}: {fault}")

    @property
    def name(self) -> str:
        words = ", ".join(quote(word) for word in (self.term, self.band) if word)
        return f"Row {self.row_number} ({words})" if self.place else f"The row {words}"

    @property
    def row_number(self) -> str | None:
        return self.place().split()[-1] if self.place else None

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.refusal(str(error)) from error


@dataclass(frozen=True)
class Scale:
    """At `points`, the odds of the class with the code `toward` are `odds`. `pdo` doubles them."""

    toward: int
    points: float
    odds: float
    pdo: float

    def __post_init__(self) -> None:
        check_number("points", self.points, zero=True, below=10**9)
        check_number("odds", self.odds, zero=False)
        check_number("pdo", self.pdo, zero=False, below=10**6)

    @property
    def slope(self) -> float:
        """Points for a unit of the model's score, which is the log-odds of the second class."""
        return (2 * self.toward - 1) * self.pdo / log(2)

    @property
    def at_even_odds(self) -> float:
        return self.points - self.pdo * log(self.odds, 2)


@dataclass(frozen=True)
class Monotone:
    way: int
    """+1 if the model's score never falls along the term, and -1 if it never rises."""
    levels: tuple[str, ...] = ()
    """From the lowest up. A card's rows may be sorted, so they do not say."""


@dataclass(frozen=True, eq=False)
class Printed:
    """A rating table has a `base_rate`, and a scorecard a `scale`."""

    lines: tuple[Line, ...]
    holds: Mapping[str, Feature]
    """For each main, how its column is read. The lines give its levels and special codes."""
    schema: Schema
    """The columns and their roles, with no features."""
    family: Family
    target: Name | None
    base_rate: float | None = None
    scale: Scale | None = None
    notes: tuple[str, ...] = ()
    changed: Mapping[str, float] = field(default_factory=dict)
    """For each setting that a person changed, such as the base rate: its figure before."""
    counts: ScoreCounts | None = None
    """Of the lines' `effect` on the training rows. Its fingerprint is the number of lines."""
    is_weighted: bool = False
    weight_name: Name | None = None
    monotone: Mapping[str, Monotone] = field(default_factory=dict)
    cap: float | None = None
    """The figures were fitted to targets capped at this."""
    history: tuple[Step, ...] = ()

    @property
    def title(self) -> str:
        return "Rating table" if self.scale is None else "Scorecard"

    @property
    def unit(self) -> str:
        return "relativity" if self.scale is None else "points"

    @property
    def result(self) -> str:
        """The name of the column that holds a row's premium or total."""
        return "prediction" if self.scale is None else "points"

    def by_term(self) -> dict[str, list[int]]:
        """The positions of each term's lines."""
        positions: dict[str, list[int]] = {}
        for k, line in enumerate(self.lines):
            positions.setdefault(line.term, []).append(k)
        return positions
