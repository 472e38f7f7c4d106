"""The waterfall from the intercept, term by term, to one row's score."""

from dataclasses import dataclass

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.frames import term_values
from glassformer.data.frames.names import Name
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import shown_terms


@dataclass(frozen=True, eq=False)
class Waterfall:
    """With a score for each class, it has a column for each of the likeliest, from the top down."""

    headline: str
    scales: list[str]
    """What each column adds up to."""
    steps: list[str]
    ends: np.ndarray
    """(1 + steps, columns): the intercept, then the running total after each step."""

    @classmethod
    def of(
        cls,
        model: AdditiveModel,
        values: np.ndarray,
        offset: np.ndarray,
        most_terms: int,
        most_classes: int,
    ) -> "Waterfall":
        """`values` and `offset` hold one row."""
        parts = term_values(model, values, offset)
        terms = dict(zip(parts, np.broadcast_arrays(*(x[0] for x in parts.values())), strict=True))
        score = np.sum(list(terms.values()), axis=0)
        columns = np.argsort(-score, kind="stable")[:most_classes]
        sizes = {name: term[columns] for name, term in terms.items()}
        steps = _steps(model, values[0], sizes, most_terms)
        ends = np.cumsum([sizes["intercept"], *(size for _, size in steps)], axis=0)
        ends = without_dust(ends, np.abs(ends).max())
        scales = [labels.score_label(model)]
        if len(score) > 1:
            scales = [
                f"score of {labels.class_words(model.family.score_labels[k])}" for k in columns
            ]
        return cls(labels.prediction_label(model, score), scales, [x for x, _ in steps], ends)

    @property
    def sizes(self) -> np.ndarray:
        """(steps, columns)"""
        return np.diff(self.ends, axis=0)


def without_dust(values: np.ndarray, size: float) -> np.ndarray:
    """With zero for what is only the rounding error in numbers of that size."""
    return np.where(np.abs(values) < 1e-12 * size, 0.0, values)


def _steps(
    model: AdditiveModel, row: np.ndarray, sizes: dict[Name, np.ndarray], most_terms: int
) -> list[tuple[str, np.ndarray]]:
    """The offset, the terms from the largest effect down, and the remainder."""
    shown = list(shown_terms(model.terms))
    terms = np.array([sizes[model.terms[position].name] for position in shown])
    order = np.argsort(-np.abs(terms).max(axis=1), kind="stable")
    named = order if len(order) <= most_terms + 1 else order[:most_terms]
    steps = [(_term_label(model, shown[k], row), terms[k]) for k in named]
    if n_others := len(order) - len(named):
        steps.append((f"{n_others:,} other terms", terms[order[most_terms:]].sum(axis=0)))
    first, last = (
        [(name, sizes[name])] if name in sizes else [] for name in ("offset", "remainder")
    )
    return first + steps + last


def _term_label(model: AdditiveModel, position: int, row: np.ndarray) -> str:
    names, features = model.term_names, model.schema.features
    if (term := model.terms[position]).is_surface:
        place = ", ".join(labels.value_label(features[j], row[j]) for j in term.positions)
        return f"{labels.name_label(term.name)} = {place}"
    return " & ".join(
        f"{labels.name_label(names[j])} = {labels.value_label(features[j], row[j])}"
        for j in model.terms[position].positions
    )
