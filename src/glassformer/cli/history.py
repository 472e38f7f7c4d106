"""`glassformer history`: show the steps that made a model or a card."""

from pathlib import Path

from glassformer.cli.console import say
from glassformer.cli.results import check_results, say_written


def history(model: Path, /, *, out: Path | None = None) -> None:
    """Show where a model or a card came from: its fit and its data, and each change since.

    Args:
        model: A model file, or a card's file, changed or not.
        out: A .csv, .tsv or .parquet file to write the steps to, with a column for each fact.
    """
    from glassformer.estimators.opening import open_to_score
    from glassformer.estimators.scorer import Scorer
    from glassformer.files.writing import write_frame
    from glassformer.model.history import history_frame

    check_results(out, None, model)
    opened = open_to_score(model)
    steps = (opened._fitted if isinstance(opened, Scorer) else opened._scorer.printed).history
    for number, step in enumerate(steps, start=1):
        say(f"{number}. {step}")
    if out is not None:
        write_frame(history_frame(steps).reset_index(), out)
    say_written(out)
