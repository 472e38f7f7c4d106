"""The slopes and contrasts of fixed effects and straight lines, and the variance components."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from glassformer.analysis import labels
from glassformer.analysis.effects import check_scale
from glassformer.analysis.read_outs import reference_points
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.entries import shown_entries
from glassformer.data.schema.feature import Feature
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import Term
from glassformer.model.uncertainty import FactoredBand, ReadOut

_SECONDS_A_DAY = 86_400.0


@dataclass(frozen=True, eq=False)
class Coefficients:
    """A term's, each with its name and the weights that read it from the table."""

    names: list[str]
    read_out: ReadOut

    @classmethod
    def of(cls, feature: Feature, axis: Axis, reference: float | None = None) -> "Coefficients":
        """A line's slope, or each level against the reference, which by default is the first."""
        if feature.is_line:
            is_number = feature.kind == "number"
            weights = np.zeros((1, axis.size))
            if span := np.ptp(axis.knots) / (1.0 if is_number else _SECONDS_A_DAY):
                weights[0, [0, len(axis.knots) - 1]] = -1 / span, 1 / span
            return cls(["per unit" if is_number else "per day"], sparse.csr_array(weights))
        base = 0 if reference is None else int(axis.locate(np.array([reference]))[0][0])
        entries, names = shown_entries(feature, axis)[0], labels.entry_labels(feature, axis)
        others, identity = entries[entries != base], sparse.eye_array(axis.size, format="csr")
        read_out = identity[others] - identity[np.full(len(others), base)]
        return cls([f"{names[k]} vs {names[base]}" for k in others], read_out)

    def times(self, other: "Coefficients") -> "Coefficients":
        """Of a pair: how one feature's coefficients change with the other's."""
        names = [f"{first} & {second}" for first in self.names for second in other.names]
        return Coefficients(names, sparse.csr_array(sparse.kron(self.read_out, other.read_out)))


def has_coefficients(term: Term) -> bool:
    """A fixed number that was edited or simplified is no line any more, so it has no slope."""
    return all(x.is_line or (x.role == "fixed" and x.kind == "levels") for x in term.features)


def coefficient_frame(
    model: AdditiveModel, reference: Any = None, scale: str = "link"
) -> pd.DataFrame:
    check_scale(model, scale)
    terms = [term for term in model.terms if has_coefficients(term)]
    if not terms:
        raise InputError(
            'The model has no coefficients: they come from `fixed`, or from shape="line". '
            "`effect` gives any term's contrasts."
        )
    references = _read_references(model, reference)
    frame = pd.concat([_of_term(model, term, references) for term in terms])
    if scale == "ratio":
        with np.errstate(over="ignore"):
            frame[["estimate", "lower", "upper"]] = np.exp(frame[["estimate", "lower", "upper"]])
    return frame


def variance_components(model: AdditiveModel) -> pd.Series:
    features, order = model.schema.features, sorted(model.variances, key=lambda j: (j < 0, j))
    names = [features[j].name if j >= 0 else "residual" for j in order]
    if names.count("residual") > 1:
        names[names.index("residual")] = "residual (feature)"
    variances = [model.variances[j] for j in order]
    return pd.Series(variances, pd.Index(names, dtype=object), float, "variance")


def _read_references(model: AdditiveModel, reference: Any) -> dict[int, float]:
    if not isinstance(reference, Mapping | None):
        raise InputError(
            f'`reference` must be a dict, such as {{"arm": "placebo"}}, not {reference!r}.'
        )
    found = {}
    for name, level in (reference or {}).items():
        term = model.terms[j := model.schema.position(name)]
        if not has_coefficients(term) or term.features[0].is_line:
            raise InputError(
                f"`reference` names {quote(name)}, which is no fixed column of levels."
            )
        found[j] = float(reference_points(term, level)[0][0])
    return found


def _of_term(model: AdditiveModel, term: Term, references: Mapping[int, float]) -> pd.DataFrame:
    first, *other = (
        Coefficients.of(*side, references.get(j))
        for j, side in zip(term.positions, term.sides, strict=True)
    )
    own = first.times(other[0]) if other else first
    estimate, (lower, upper) = own.read_out @ term.table.flat, term.limits(own.read_out)
    error = p_value = np.nan * estimate
    if isinstance(band := term.uncertainty.band, FactoredBand):
        # A shrunk line's test, like its band, is that of the line when freed.
        freed = estimate if band.shift is None else estimate + band.unit * own.read_out @ band.shift
        error = band.standard_errors(own.read_out)
        with np.errstate(divide="ignore", invalid="ignore"):
            p_value = 2 * special.stdtr(band.df or np.inf, -np.abs(freed / error))
    columns = {"estimate": estimate, "std_error": error, "lower": lower, "upper": upper}
    levels = {"term": [term.name], "contrast": own.names}
    if model.family.n_scores > 1:
        levels["class"] = list(model.family.score_labels)
    index = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
    return pd.DataFrame({k: x.ravel() for k, x in (columns | {"p_value": p_value}).items()}, index)
