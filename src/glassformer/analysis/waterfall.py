"""The steps from the intercept to one row's score."""

from dataclasses import dataclass

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.frames import term_values
from glassformer.data.frames.names import Name
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import term_features, term_names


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
        return cls(_headline(model, score), scale, steps, ends)


def _steps(
    model: AdditiveModel, row: np.ndarray, sizes: dict[Name, float], most_terms: int
) -> list[tuple[str, float]]:
    """The offset, the terms from the largest effect down, and the remainder."""
    terms = np.array([sizes[name] for name in term_names(model)])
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
    names, features = term_names(model), term_features(model, position)
    room = 30 if len(features) == 1 else 20
    return " & ".join(
        f"{labels.short(names[j], room)} = "
        + labels.value_label(model.schema.features[j], row[j], room - 6)
        for j in features
    )


def _headline(model: AdditiveModel, score: np.ndarray) -> str:
    mean = model.family.mean(score[None])[0]
    if model.classes is None:
        kind = "Prediction" if model.schema.roles.exposure is None else "Predicted rate"
        return f"{kind}: {labels.number(mean[0])}"
    shown = 1 if len(mean) == 2 else int(mean.argmax())
    return f"Probability of {labels.class_label(model, shown, 40)}: {mean[shown]:.1%}"
