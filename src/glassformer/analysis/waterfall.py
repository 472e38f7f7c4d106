"""The steps from the intercept to one row's score."""

from dataclasses import dataclass

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.frames import term_values
from glassformer.common.messages import short
from glassformer.data.frames.names import Name
from glassformer.model.model import AdditiveModel


@dataclass(frozen=True, eq=False)
class Waterfall:
    """With more than two classes it explains the most probable one."""

    headline: str
    scale: str
    steps: list[tuple[str, float]]
    ends: np.ndarray
    """The intercept, then the running total after each step."""

    @classmethod
    def of(
        cls, model: AdditiveModel, values: np.ndarray, offset: np.ndarray, most_terms: int
    ) -> "Waterfall":
        """`values` and `offset` hold one row."""
        terms = {name: term[0] for name, term in term_values(model, values, offset).items()}
        score = np.sum(list(terms.values()), axis=0)
        column = int(score.argmax())
        sizes = {name: float(term[column]) for name, term in terms.items()}
        steps = _steps(model, values[0], sizes, most_terms)
        ends = np.cumsum([sizes["intercept"], *(size for _, size in steps)])
        scale = labels.score_label(model)
        if len(score) > 1:
            scale = f"score of {labels.class_label(model, column, 40)}"
        headline = model.family.prediction_words(score, model.schema.roles.exposure is not None)
        return cls(headline, scale, steps, ends)


def _steps(
    model: AdditiveModel, row: np.ndarray, sizes: dict[Name, float], most_terms: int
) -> list[tuple[str, float]]:
    """The offset, the terms from the largest effect down, and the remainder."""
    terms = np.array([sizes[name] for name in model.term_names])
    order = np.argsort(-np.abs(terms), kind="stable")
    named = order if len(order) <= most_terms + 1 else order[:most_terms]
    steps = [(_term_label(model, position, row), terms[position]) for position in named]
    if n_others := len(order) - len(named):
        steps.append((f"{n_others:,} other terms", terms[order[most_terms:]].sum()))
    first, last = (
        [(name, sizes[name])] if name in sizes else [] for name in ("offset", "remainder")
    )
    return first + steps + last


def _term_label(model: AdditiveModel, position: int, row: np.ndarray) -> str:
    names, features = model.term_names, model.terms[position].positions
    room = 30 if len(features) == 1 else 20
    return " & ".join(
        f"{short(names[j], room)} = "
        + labels.value_label(model.schema.features[j], row[j], room - 6)
        for j in features
    )
