"""`glassformer demo`: fit and report on simulated data."""

from pathlib import Path

from glassformer.cli.console import as_typed, say
from glassformer.cli.file_flags import NO_FILE_FLAGS
from glassformer.cli.fit_settings import FitSettings
from glassformer.cli.outputs import check_output

_FILES = (
    "houses.csv",
    "houses.glass",
    "houses-effects.png",
    "houses-explanation.png",
    "houses-report.html",
)
_TARGET = "price"


def demo(*, out: Path = Path("glassformer-demo")) -> None:
    """Fit a model to simulated house sales, and leave it in a folder with its plots and report.

    Args:
        out: The folder to write.
    """
    from glassformer.cli.demo_data import house_sales, other_sales
    from glassformer.cli.fitting.steps import fit_and_save
    from glassformer.files.writing import write_frame
    from glassformer.storage.atomic import replacing

    out.mkdir(parents=True, exist_ok=True)
    paths = data, saved, effects, explanation, report = [out / name for name in _FILES]
    for path in paths:
        check_output(path)
    write_frame(house_sales(), data)
    frame = NO_FILE_FLAGS.read(data, expected=[_TARGET])
    model = fit_and_save(frame, _TARGET, FitSettings(method="namformer", n_bags=1), saved)
    figures = {effects: model.plot(), explanation: model.plot_explanation(frame.take([0]))}
    for path, figure in figures.items():
        with replacing(path) as temporary:
            figure.savefig(temporary, dpi=150)
    test = other_sales()
    model.report(report, test.drop(columns=_TARGET), test[_TARGET])
    say(f"Wrote to {out}: {', '.join(_FILES)}.")
    say(f"Open {report} in a browser. Next, try:")
    command = ["glassformer", "predict", saved, data, "--explain", "--out", out / "predictions.csv"]
    say("  " + as_typed(*command))
