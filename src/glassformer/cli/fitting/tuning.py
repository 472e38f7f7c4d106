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
    lead = f"The best was trial {study.trials.index(best) + 1}"
    if (verdict := study.verdict) is not None:
        way = "below" if verdict.gain >= 0 else "above"
        lead += (
            f". Fitted afresh, its held-out loss was {abs(verdict.gain):.1%} {way} the starting "
            f"settings', and luck could put it {verdict.needed:.1%} below"
        )
    if not study.chosen:
        say(f"{lead}.\nNone beat the starting settings by more than noise, so they are kept.")
        return
    say(f"{lead}:")
    show_rows(best.changes.items())
