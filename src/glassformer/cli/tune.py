"""`glassformer tune`: search for NAMformer's settings, and fit with the best."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from glassformer.cli.file_flags import NO_FILE_FLAGS, FileFlags
from glassformer.cli.fit_settings import NO_SETTINGS, FitSettings, gather_settings
from glassformer.cli.outputs import check_fit_outputs
from glassformer.common.errors import InputError


def tune(
    data: Path,
    /,
    *,
    out: Path,
    report: Path | None = None,
    trials: int = 50,
    timeout: float | None = None,
    space: Literal["default", "paper"] = "default",
    study: Path | None = None,
    config: Path | None = None,
    settings: FitSettings = NO_SETTINGS,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Search for NAMformer's best settings, fit a model with them, and save it.

    Args:
        data: A CSV, TSV, Parquet or Excel file, gzipped or not.
        out: The model file to write, such as model.glass.
        report: An HTML page to write about the model, such as report.html.
        trials: How many settings to try, counting those already in the study.
        timeout: Seconds after which the search stops. The check and the final fit come on top.
        space: What to search. paper is the NAMformer paper's appendix G.
        study: A file that keeps the finished trials. The same command resumes from it.
        config: A TOML file of fit's settings. A flag overrides it.
    """
    target, settings, file_flags = gather_settings(settings, file_flags, config)
    if settings.method == "gamformer" or settings.checkpoint is not None:
        raise InputError("GAMformer has nothing to tune: it is pretrained. Use glassformer fit.")
    if study is not None and study.resolve() == out.resolve():
        raise InputError("--study and --out must be different files.")
    check_fit_outputs(out, report, data, config, study)

    from glassformer.cli.fitting.steps import finish, fit_and_save
    from glassformer.cli.fitting.tuning import search_and_describe
    from glassformer.tuning.search import Search

    adjust = partial(search_and_describe, search=Search(trials, timeout, space, study))
    frame = file_flags.read(data, expected=[target])
    model = fit_and_save(frame, target, replace(settings, method="namformer"), out, adjust)
    finish(model, out, report)
