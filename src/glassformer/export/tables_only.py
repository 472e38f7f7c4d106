"""Terms and their axes, laid out for the SQL and workbook exports."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

from glassformer.common.errors import InputError
from glassformer.data.grid.axes import Axis
from glassformer.families.formulas import tables_in
from glassformer.families.outputs import Computed, Output
from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Main, Tables

SMALLEST_LOG = -700  # some engines raise an error where `exp` underflows


def require_tables_only(model: AdditiveModel, destination: str) -> None:
    if model.remainder is not None:
        raise InputError(
            f"{destination} can hold only tables, and this model has a remainder. Call "
            "`to_additive` first, fit with `remainder=False` (--no-remainder), or export to ONNX."
        )


def differences(columns: list[str]) -> list[str]:
    """The step `Differences`, which SQL and a formula spell alike."""
    return [*(f"{a} - {b}" for a, b in pairwise(["1", *columns])), columns[-1]]


@dataclass(frozen=True, eq=False)
class Locator:
    """One feature on one axis. Terms with the same locator share the work of binning a row."""

    number: int
    feature: int
    axis: Axis

    @property
    def interpolates(self) -> bool:
        return len(self.axis.knots) > 1 and not self.axis.steps


def term_locators(*tables: Tables) -> list[tuple[Locator, ...]]:
    """The one or two locators of each term of each of these in turn."""
    known: dict[tuple, Locator] = {}

    def locator(feature: int, axis: Axis) -> Locator:
        key = feature, axis.knots.tobytes(), axis.size, axis.steps and len(axis.knots) > 0
        return known.setdefault(key, Locator(len(known) + 1, feature, axis))

    return [
        (locator(j, term.axis),)
        if isinstance(term, Main)
        else tuple(map(locator, term.features, term.axes))
        for each in tables
        for j, term in enumerate(each.by_term)
    ]


def distinct_locators(by_term: list[tuple[Locator, ...]]) -> list[Locator]:
    return list(dict.fromkeys(locator for locators in by_term for locator in locators))


def side_tables(outputs: Iterable[Output]) -> list[Tables]:
    """The tables that the outputs' formulas read, besides the model's own."""
    formulas = (output.formula for output in outputs if isinstance(output, Computed))
    found = dict.fromkeys(tables for formula in formulas for tables in tables_in(formula))
    return cast(list[Tables], list(found))
