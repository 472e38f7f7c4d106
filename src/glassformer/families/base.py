"""The `Family` base class, scored rows, and the `Measure` record."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np

from glassformer.common.arguments import check_choice
from glassformer.common.errors import InputError
from glassformer.common.messages import number
from glassformer.data.frames.names import Name
from glassformer.data.grid.sample import Sample, Target
from glassformer.data.schema.targets import read_target
from glassformer.families.links import Link
from glassformer.families.outputs import Output, Predicted
from glassformer.partitions.arrays import by_row

Hessian = Callable[[np.ndarray], np.ndarray]


class Family(ABC):
    """All that a target's kind decides.

    A family is a frozen dataclass, whose fields are its parameters. Scores are on the link scale,
    and are (rows, n_scores). `y` is a target's value. The defaults suit one amount a row.
    """

    has_known_dispersion: ClassVar[bool] = False
    """Whether the noise follows from the prediction, so that it need not be estimated."""
    has_fitted_parameters: ClassVar[bool] = False
    """Whether `adapted` does anything. If so, a pilot fit comes before the method."""
    has_own_baseline: ClassVar[bool] = False
    """Whether `finished` fits what a score of zero predicts, so that it holds for one model."""
    is_quadratic: ClassVar[bool] = False
    ties_rows: ClassVar[bool] = False
    """Whether a row's loss depends on other rows, so that it is no sum over chunks."""
    card: ClassVar[Literal["rating table", "scorecard"] | None] = None
    """The card that its models can be printed as."""
    follows_outliers: ClassVar[bool] = False
    """Whether one row can pull the fit without bound."""
    has_negatives: bool = False
    """Whether some outcomes lie below zero, although no mean can."""

    def __init_subclass__(cls) -> None:
        """A family is written for arrays in memory, and serves partitions too."""
        for name in {"loss", "gradient", "curvature", "predict"}.intersection(vars(cls)):
            setattr(cls, name, by_row(vars(cls)[name]))

    @property
    @abstractmethod
    def name(self) -> str:
        """Its key in the registry."""

    @property
    @abstractmethod
    def link(self) -> Link: ...

    @property
    def n_scores(self) -> int:
        return 1

    # Reading targets

    def read(self, y: Any, n_rows: int) -> np.ndarray:
        """A target's value, from what a user passes."""
        return read_target(y, n_rows)

    def observed(self, target: Target) -> np.ndarray:
        """The `y` that the loss, its derivatives, `intercept` and `standardised` are given."""
        return target.value

    def check_target(self, y: np.ndarray, name: str = "it") -> None:  # noqa: B027
        """Raise an InputError if a finite target is outside the family's range."""

    def check_totals(
        self, y: np.ndarray, name: str, exposure: np.ndarray | None, column: Name | None
    ) -> None:
        """The same, for a family whose range depends on the exposure, which is in `column`."""
        self.check_target(y, name)

    def trials(self, exposure: np.ndarray | None) -> np.ndarray | None:
        """How many observations each row sums, where the exposure says that."""
        return None

    def strata(self, y: np.ndarray) -> np.ndarray:
        """The kinds of row that a split should share out evenly."""
        return np.zeros(len(y))

    def events(self, y: np.ndarray) -> tuple[int, str]:
        """How many rows carry the evidence, and the words that say which."""
        return len(y), "are given"

    # The loss

    @abstractmethod
    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Half the unit deviance of each row."""

    @abstractmethod
    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The loss's derivative in the score."""

    @abstractmethod
    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """One positive number a row, which on average is the loss's second derivative."""

    def total_loss(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> float:
        """A loss that ties rows together overrides this and the next three."""
        return float(weight @ self.loss(y, score))

    def total_gradient(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        return weight[:, None] * self.gradient(y, score)

    def total_curvature(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        return weight * self.curvature(y, score)

    def hessian(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> Hessian:
        """A function that multiplies a change in the scores by the weighted curvature."""
        curvature = self.total_curvature(y, weight, score)[:, None]
        return lambda change: curvature * change

    # Fitting

    @abstractmethod
    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """The (n_scores,) constant that fits best beside a (rows,) offset."""

    def balance(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The (n_scores,) constant that ends a fit. For a mean it makes the totals agree."""
        return self.intercept(y, weight, score[:, 0])

    def worth(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> float:
        """With a known dispersion: the factor that gives the weights the evidence that they have.

        Weights that undo an oversampling of rare events do not make those events any fewer.
        """
        squares = (self.total_gradient(y, weight, score) ** 2).sum(axis=1) + 1e-300
        return float((squares / weight).sum() / squares.sum())

    def overdispersion(self, y: np.ndarray, score: np.ndarray, edf: float) -> tuple[float, float]:
        """With a known dispersion: how far the rows prove it too low, and that figure's df."""
        return 1.0, np.inf

    def noise_along(
        self, y: np.ndarray, weight: np.ndarray, score: np.ndarray, change: np.ndarray
    ) -> float:
        """The sandwich's standard error of the loss's slope along a change in the scores."""
        return float(np.linalg.norm((self.total_gradient(y, weight, score) * change).sum(axis=1)))

    def suited_to(self, sample: Sample, has_random_terms: bool) -> Self:
        """The family with whatever follows from the study's design."""
        return self

    def adapted(self, target: Target, score: np.ndarray) -> Self:
        """The family with the parameters that suit a fit, whose score includes the offset."""
        return self

    def finished(self, target: Target, score: np.ndarray) -> Self:
        """The family as a model keeps it, with whatever must agree with the final score."""
        return self

    def unit(self, target: Target, score: np.ndarray) -> float:
        """A typical size for effects, from the intercept-only fit; zero if that is perfect."""
        return 1.0

    def standardised(
        self, y: np.ndarray, score: np.ndarray, unit: float
    ) -> tuple["Family", np.ndarray, np.ndarray]:
        """The same loss for changes counted in `unit`: its family, its target and its score."""
        return self, y, score

    def imitator(self, teacher: np.ndarray) -> tuple["Family", np.ndarray]:
        """A family and a target whose best fit is the teacher's score."""
        return self, self.predict(teacher)[:, 0]

    # Predictions

    @by_row
    def predict(self, score: np.ndarray) -> np.ndarray:
        return self.link.invert(score)

    @property
    def outputs(self) -> tuple[Output, ...]:
        return (Predicted("prediction", 0),)

    def outputs_at(self, times: Sequence[float]) -> tuple[Output, ...]:
        """The further columns for these times."""
        raise InputError(f"`times` (--times) is for a survival model, and this one is {self.name}.")

    @property
    def valid_range(self) -> tuple[float, float]:
        """Where an outcome's mean can lie."""
        return -np.inf, np.inf

    def outcome(
        self, y: np.ndarray, score: np.ndarray, column: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's actual and expected outcome for one score. A good fit's means agree."""
        return y, self.predict(score)[:, 0]

    @property
    @abstractmethod
    def measures(self) -> tuple["Measure", ...]: ...

    def aims(self, toward: Any, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the score that moves it `toward` something, and +1 or -1 for the way."""
        check_choice("toward", "higher" if toward is None else toward, ("higher", "lower"))
        return np.zeros(len(score), int), np.full(len(score), -1 if toward == "lower" else 1)

    # Words. `target` says what is predicted, such as "claims per year".

    @property
    def title(self) -> str:
        return f"{self.name.replace('_', ' ').capitalize()} regression"

    @property
    def facts(self) -> dict[str, Any]:
        """Its parameters, by the names that a reader sees."""
        return {}

    @property
    def score_labels(self) -> list[Any]:
        """What each score stands for, if there are several."""
        return []

    def score_words(self, target: str) -> str:
        return target

    def ratio_words(self, target: str) -> str | None:
        """What exp(effect) measures, where it has a meaning."""
        return self.link.ratio and f"{self.link.ratio} of {target}"

    def outcome_words(self, target: str) -> str:
        return target.removeprefix("the ")

    def value_words(self, y: Any) -> str:
        """One row's target."""
        return number(y)

    def prediction_words(self, score: np.ndarray, is_rate: bool) -> str:
        """A headline for one row's (n_scores,) score."""
        kind = "Predicted rate" if is_rate else "Prediction"
        return f"{kind}: {number(self.predict(score[None])[0, 0])}"


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Some rows' targets and their scores, offset included. Measures and plots read this."""

    family: Family
    target: Target
    score: np.ndarray

    def __len__(self) -> int:
        return len(self.score)

    def take(self, rows: np.ndarray | slice) -> "ScoredRows":
        return ScoredRows(self.family, self.target.take(rows), self.score[rows])

    @cached_property
    def weight(self) -> np.ndarray:
        """At most one, so that no sum overflows."""
        return self.target.weight / self.target.weight.max()

    @property
    def trials(self) -> np.ndarray | float:
        """How many observations each row sums."""
        trials = self.family.trials(self.target.exposure)
        return 1.0 if trials is None else trials

    @cached_property
    def prediction(self) -> np.ndarray:
        return self.family.predict(self.score)

    @cached_property
    def deviance(self) -> float:
        loss = self.family.total_loss(self.family.observed(self.target), self.weight, self.score)
        return 2 * loss / float(self.weight.sum())

    def outcome(self, column: int = 0) -> tuple[np.ndarray, np.ndarray]:
        return self.family.outcome(self.target.value, self.score, column)

    def measure(self) -> dict[str, float]:
        """The family's measures, with NaN where one is undefined."""
        with np.errstate(all="ignore"):
            found = {measure.name: measure.of(self) for measure in self.family.measures}
        return {name: float(x) if np.isfinite(x) else np.nan for name, x in found.items()}


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    better: str
    """Which way is better, in a few words."""
    of: Callable[[ScoredRows], float]
    ranks: bool = False
    """Whether it judges the rows' order alone."""
