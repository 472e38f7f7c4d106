"""Writing a command's figure to a file."""

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from glassformer.cli.console import note
from glassformer.cli.outputs import check_output
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_picture(path: Path | None, *inputs: Path) -> None:
    if path is not None:
        if path.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"--plot writes .png, .svg or .pdf, not {path.name}.")
        check_output(path, *inputs)


def write_picture(figure: "Figure", path: Path) -> None:
    from glassformer.storage.atomic import replacing

    picture = BytesIO()  # on a full disk, Matplotlib's PDF writer hides the cause
    figure.savefig(picture, format=path.suffix.lower()[1:], dpi=150)
    with replacing(path) as temporary:
        temporary.write_bytes(picture.getvalue())
    note(f"Wrote {path}")
