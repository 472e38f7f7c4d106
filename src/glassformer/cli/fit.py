"""glassformer fit"""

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
    config: Path | None = None,
    settings: FitSettings = NO_SETTINGS,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Fit a model to a table, and save it.

    Args:
        data: A CSV, TSV, Parquet or Excel file, gzipped or not.
        out: The model file to write, such as model.glass.
        config: A TOML file of these settings. A flag overrides it.
    """
    if config is not None:
        settings, file_flags = with_config(settings, file_flags, config)
    if settings.target is None:
        raise InputError("Name the column to predict with --target.")
    check_output(out, data, config, settings.checkpoint)
    table = file_flags.read(data, expected=[settings.target])

    from glassformer.cli.fitting.steps import fit_and_save

    fit_and_save(table, settings.target, settings, out)
    say(f"Saved {out}")
