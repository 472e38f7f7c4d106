"""glassformer fit"""

import os
from pathlib import Path

from glassformer.cli.console import say
from glassformer.cli.file_flags import NO_FILE_FLAGS, FileFlags
from glassformer.cli.fit_settings import NO_SETTINGS, FitSettings, with_config
from glassformer.cli.outputs import check_output
from glassformer.errors import InputError


def fit(
    data: Path,
    /,
    *,
    out: Path,
    report: Path | None = None,
    config: Path | None = None,
    settings: FitSettings = NO_SETTINGS,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Fit a model to a table, and save it.

    Args:
        data: A CSV, TSV, Parquet or Excel file, gzipped or not.
        out: The model file to write, such as model.glass.
        report: An HTML page to write about the model, such as report.html.
        config: A TOML file of these settings. A flag overrides it.
    """
    if config is not None:
        settings, file_flags = with_config(settings, file_flags, config)
    if settings.target is None:
        raise InputError("Name the column to predict with --target.")
    check_output(out, data, config, settings.checkpoint)
    if report is not None:
        _check_report(report, out, data, config, settings.checkpoint)
    table = file_flags.read(data, expected=[settings.target])

    from glassformer.cli.fitting.steps import fit_and_save

    model = fit_and_save(table, settings.target, settings, out)
    say(f"Saved {out}")
    if report is not None:
        model.report(report)
        say(f"Wrote {report}")


def _check_report(report: Path, out: Path, *inputs: Path | None) -> None:
    files = {os.path.realpath(path) for path in (out, *inputs) if path is not None}
    if os.path.realpath(report) in files:
        raise InputError(f"Cannot write {report}: the fit uses that file. Choose another --report.")
    check_output(report, *inputs)
