"""The search that `tune` puts before a fit, and its outcome in a few lines."""

from collections import Counter
from typing import Any

from glassformer.cli.console import say, show_rows
from glassformer.cli.fitting.training_rows import TrainingRows
from glassformer.common.messages import counted
from glassformer.tuning.search import Search, run_search, with_best_settings
from glassformer.tuning.study import Study, Trial


def search_and_describe(estimator: Any, rows: TrainingRows, search: Search) -> Any:
    study = run_search(estimator, rows.frame, rows.target, rows.weights, search)
    if study.best is not None:
        _describe(study, study.best)
    return with_best_settings(estimator, study)


def _describe(study: Study, best: Trial) -> None:
    states = Counter(trial.state for trial in study.trials)
    counts = ", ".join(f"{count} {state}" for state, count in sorted(states.items()))
    say()
    say(f"{counted(len(study.trials), 'trial')}: {counts}", "bold")
    if not best.changes:
        say("None beat the starting settings.")
        return
    own, gain = study.trials[0], ""
    if not own.changes and own.losses:
        gain = (
            f", with a held-out loss {1 - best.losses[-1] / own.losses[-1]:.1%} below the first's"
        )
    say(f"The best was trial {study.trials.index(best) + 1}{gain}:")
    show_rows(best.changes.items())
