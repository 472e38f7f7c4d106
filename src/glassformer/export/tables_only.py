"""What SQL and the workbook share: both hold tables, and place a row on their axes."""

from dataclasses import dataclass

from glassformer.additive.model import AdditiveModel
from glassformer.additive.terms import Main, Tables
from glassformer.data.axes import Axis
from glassformer.errors import InputError

LARGEST_LOG_MEAN = 300  # where the log link's families stop


def require_tables_only(model: AdditiveModel, destination: str) -> None:
    if model.estimate.remainder is not None:
        raise InputError(
            f"{destination} can hold only tables, and this model has a remainder. Call "
            "`to_additive` first, fit with `remainder=False` (--no-remainder), or export to ONNX."
        )


def output_names(model: AdditiveModel) -> list[str]:
    classes = [] if model.classes is None else list(model.classes)
    return ["prediction", *(f"probability_{label}" for label in classes)]


@dataclass(frozen=True, eq=False)
class Ruler:
    """One feature on one axis. Terms with the same ruler share the work of placing a row."""

    number: int
    feature: int
    axis: Axis

    @property
    def interpolates(self) -> bool:
        return len(self.axis.knots) > 1 and not self.axis.steps


def term_rulers(tables: Tables) -> list[tuple[Ruler, ...]]:
    """The one or two rulers of each term."""
    known: dict[tuple, Ruler] = {}

    def ruler(feature: int, axis: Axis) -> Ruler:
        key = feature, axis.knots.tobytes(), axis.steps
        return known.setdefault(key, Ruler(len(known) + 1, feature, axis))

    return [
        (ruler(j, term.axis),)
        if isinstance(term, Main)
        else tuple(map(ruler, term.features, term.axes))
        for j, term in enumerate(tables.terms)
    ]


def distinct_rulers(by_term: list[tuple[Ruler, ...]]) -> list[Ruler]:
    return list(dict.fromkeys(ruler for rulers in by_term for ruler in rulers))
