"""`tune`: search for an estimator's settings, and fit it with the best."""

import math
import os
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from sklearn.base import clone

from glassformer.common.arguments import check_choice, check_count, check_number, require_extra
from glassformer.common.errors import InputError
from glassformer.common.messages import warn
from glassformer.common.progress import progress_bar
from glassformer.estimators.gamformer import _GAMformer
from glassformer.estimators.namformer import _NAMformer
from glassformer.fitting.problem import Problem, Recipe, read_problem
from glassformer.tuning.fingerprint import Given
from glassformer.tuning.spaces import SPACES, SpaceName, changed
from glassformer.tuning.study import Study, open_study
from glassformer.tuning.verdict import Verdict, judge

Tunable = TypeVar("Tunable", bound=_NAMformer)
_MOST_TRIALS = 10_000


@dataclass(frozen=True)
class Search:
    trials: int
    timeout: float | None
    space: SpaceName
    study: str | os.PathLike[str] | None

    def __post_init__(self) -> None:
        check_count("trials", self.trials, 1, _MOST_TRIALS)
        if self.timeout is not None:
            check_number("timeout", self.timeout, zero=False)
        check_choice("space", self.space, SPACES)
        if not isinstance(self.study, str | os.PathLike | None):
            raise InputError(f"`study` must be the path of a file, not {self.study!r}.")
        require_extra("tune", "optuna", "Tuning")


def tune(
    estimator: Tunable,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    trials: int = 50,
    timeout: float | None = None,
    space: SpaceName = "default",
    study: str | os.PathLike[str] | None = None,
) -> Tunable:
    """A copy of a NAMformer, fitted with the best `network` and `training` that a search finds.

    Each trial trains four networks side by side, or one on a large table. It is pruned if it trails
    the median of those before it. The estimator keeps its own settings unless the best trial's
    beat them by more than noise, on held-out rows.

    Parameters
    ----------
    estimator : NAMformerRegressor, NAMformerClassifier or NAMformerSurvival
        It is left as it is. Its `n_jobs` says how many trials run at once: by default one a
        core, unless the table is small.
    X, y, sample_weight
        As for `fit`.
    trials : int, default=50
        How many settings to try, counting those already in `study`.
    timeout : float, optional
        Seconds after which the search stops. The check and the final fit come on top.
    space : {"default", "paper"}, default="default"
        The default's first trial is the estimator's own settings. "paper" is the NAMformer
        paper's appendix G, and takes its best trial unchecked.
    study : path, optional
        A file that keeps the finished trials. The same call resumes from it.

    Returns
    -------
    estimator
        Fitted on all the rows. Its `tuning_` is a dict: the number of `trials`, the `changes` made
        to `network` and `training`, if any, the best trial's `gain` as a share of the held-out
        loss, and the gain that it `needed`. The last two are NaN if there was nothing to check.

    Examples
    --------
    >>> brief = gf.Training(max_epochs=1)
    >>> start = gf.NAMformerRegressor(training=brief, n_bags=1, pairs=0, random_state=0)
    >>> gf.tune(start, X, y, trials=1).tuning_["changes"]
    {}
    """
    found = run_search(estimator, X, y, sample_weight, Search(trials, timeout, space, study))
    model = with_best_settings(estimator, found).fit(X, y, sample_weight=sample_weight)
    model.tuning_ = _outcome(found)
    return model


def run_search(estimator: Tunable, X: Any, y: Any, sample_weight: Any, search: Search) -> Study:
    _check_tunable(estimator)
    estimator = clone(estimator)  # a generator given as `random_state` must not move
    from glassformer.tuning.trial_setup import identity, set_up_trials
    from glassformer.tuning.trials import run_batches

    recipe = estimator._recipe()
    problem, given = _read(X, y, sample_weight, recipe)
    settings = identity(estimator, problem) | {"space": search.space}
    study = open_study(search.study, given, settings, int(recipe.rng.integers(2**32)))
    space, seconds = SPACES[search.space], search.timeout or math.inf
    if estimator.identify != "dropout":
        space = space.without("feature_dropout")

    with progress_bar("Tuning", show=estimator.verbose) as progress:
        setup = set_up_trials(estimator, problem, study.seed, space.fixed)
        space = space.for_heads(setup.settings[0].n_heads)
        if not setup.settings[0].token_width:
            space = space.without("token_width").without("periodic")
        run_batches(setup, space, study, search.trials, seconds, estimator.n_jobs, progress)
        best, rivals = study.best, study.trials[1:]
        # Starting settings that diverged have no losses, and need no beating.
        if space.starts_with_own and best and best in rivals and study.trials[0].losses:
            tried = changed(estimator._settings(), best.changes)
            study.verdict = judge(estimator, tried, problem, len(rivals), study.seed, progress)
    return study


def with_best_settings(estimator: Tunable, study: Study) -> Tunable:
    if study.best is None and study.trials:
        raise InputError("Training diverged in every trial. Try a lower `learning_rate`.")
    if study.best is None:
        warn("No trial finished within the `timeout`, so the model keeps its own settings.")
    network, training = changed(estimator._settings(), study.chosen)
    return clone(estimator).set_params(network=network, training=training)


def _outcome(study: Study) -> dict[str, Any]:
    figures = asdict(study.verdict or Verdict(math.nan, math.nan))
    return {"trials": len(study.trials), "changes": dict(study.chosen), **figures}


def _read(X: Any, y: Any, sample_weight: Any, recipe: Recipe) -> tuple[Problem, Given]:
    """The problem, and its rows as they were given."""
    found = []

    def read_target(*given: Any) -> Any:
        found.append(recipe.read_target(*given))
        return found[0]

    problem = read_problem(X, y, sample_weight, replace(recipe, read_target=read_target))
    [(rows, _)] = found
    return problem, Given(rows.frame, problem.actual, y, sample_weight, recipe.roles)


def _check_tunable(estimator: object) -> None:
    if isinstance(estimator, _GAMformer):
        raise InputError("GAMformer has nothing to tune: it is pretrained. Call its `fit`.")
    if not isinstance(estimator, _NAMformer):
        kind = "a class" if isinstance(estimator, type) else f"a {type(estimator).__name__}"
        raise InputError(f"tune takes a NAMformer, such as NAMformerRegressor(), not {kind}.")
