"""`glassformer fit`: fit a model to a file or a folder, and save it."""

from pathlib import Path

from glassformer.cli.file_flags import NO_FILE_FLAGS, FileFlags
from glassformer.cli.fit_settings import NO_SETTINGS, FitSettings, gather_settings
from glassformer.cli.outputs import check_fit_outputs
from glassformer.common.errors import InputError


def fit(
    data: Path,
    /,
    *,
    out: Path,
    report: Path | None = None,
    config: Path | None = None,
    scheduler: str | None = None,
    settings: FitSettings = NO_SETTINGS,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Fit a model to a table, and save it.

    Args:
        data: A CSV, TSV, Parquet or Excel file, gzipped or not. Or a folder of Parquet or CSV
            files, which together need not fit in memory.
        out: The model file to write, such as model.glass.
        report: An HTML page to write about the model, such as report.html.
        config: A TOML file of these settings. A flag overrides it.
        scheduler: The address of a Dask cluster, whose workers read the folder by the same path.
            Without it a folder is fitted on this machine.
    """
    target, settings, file_flags = gather_settings(settings, file_flags, config)
    check_fit_outputs(out, report, data, config, settings.checkpoint)
    if data.is_dir():
        from glassformer.cli.fitting.folder import fit_folder
        from glassformer.cli.fitting.steps import finish

        options = file_flags.options(expected=[target])
        finish(fit_folder(data, options, target, settings, out, scheduler), out, report)
        return
    if scheduler is not None:
        raise InputError(f"--scheduler is for a folder of files, and {data} is not one.")
    frame = file_flags.read(data, expected=[target])

    from glassformer.cli.fitting.steps import finish, fit_and_save

    finish(fit_and_save(frame, target, settings, out), out, report)
