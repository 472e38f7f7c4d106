"""`glassformer card`: make a rating table or a scorecard."""

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from glassformer.cli.card_checks import periods_in, show_marks
from glassformer.cli.card_flags import NO_CARD_FLAGS, CardFlags, open_card
from glassformer.cli.console import say, show_rows
from glassformer.cli.file_flags import NO_FILE_FLAGS, FileFlags
from glassformer.cli.fit_settings import with_config
from glassformer.cli.judging_flags import TargetFlags
from glassformer.cli.outputs import check_output
from glassformer.cli.results import say_written
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    from glassformer.estimators.card import Card

_PICTURES = (".png", ".svg", ".pdf")
CARD_SUFFIXES = (".xlsx", ".csv", ".tsv", ".sql", ".onnx", ".html", *_PICTURES)
_LONGEST_BAND = 44
_OF_DATA = ("target", "sample_weight", "unweighted")


def card(
    model: Path,
    /,
    *,
    out: Annotated[list[Path] | None, Parameter(json_list=False)] = None,
    data: Path | None = None,
    config: Path | None = None,
    flags: CardFlags = NO_CARD_FLAGS,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Show a rating table or a scorecard, and write it as a workbook, CSV, SQL, a page or a plot.

    Args:
        model: A model file that simplify saved, or a card's own file, changed or not.
        out: A file to write: .xlsx, .csv, .tsv, .sql, .onnx, .html, .png, .svg or .pdf. May be
            repeated.
        data: Test rows with the target. They add scores and cut-offs, here and on the page.
        config: A TOML file of these settings. A flag overrides it.
    """
    flags, file_flags = with_config(flags, file_flags, config)
    check_card_outputs(out or [], model, data, config, flags.severity)
    _check(out or [], data, flags)

    from glassformer.cli.labelled_rows import read_labelled_rows

    made = open_card(model, flags)
    rows: tuple[Any, ...] = ()
    if data is not None:
        wanted = TargetFlags(**flags.given(*_OF_DATA))
        rows = read_labelled_rows(made, data, wanted, file_flags)
    for path in out or []:
        write_card_file(made, path, flags, rows)
    show_card(made)
    show_marks(made, rows, flags)
    if rows:
        _show_test(made, *rows)
    say_written(*out or [])


def check_card_outputs(paths: list[Path], *inputs: Path | None) -> None:
    for path in paths:
        if path.suffix.lower() not in CARD_SUFFIXES:
            raise InputError(f"Cannot write {path}: choose one of {', '.join(CARD_SUFFIXES)}.")
        check_output(path, *inputs)


def _check(paths: list[Path], data: Path | None, flags: CardFlags) -> None:
    suffixes = [path.suffix.lower() for path in paths]
    if ".sql" not in suffixes and flags.given("dialect", "table"):
        raise InputError("--dialect and --table are for an --out that ends in .sql.")
    if data is None and flags.given(*_OF_DATA, "by", "bins"):
        raise InputError(
            "--by, --bins, --target, --sample-weight and --unweighted are about --data, so give "
            "that too."
        )


def write_card_file(made: "Card", path: Path, flags: CardFlags, rows: tuple[Any, ...]) -> None:
    from glassformer.storage.atomic import replacing

    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        made.to_excel(path)
    elif suffix == ".onnx":
        made.to_onnx(path)
    elif suffix == ".html":
        made.report(path, *rows, **periods_in(flags))
    elif suffix == ".sql":
        query = made.to_sql(flags.dialect or "duckdb", flags.table or "data")
        with replacing(path) as temporary:
            temporary.write_text(query + "\n", encoding="utf-8", newline="")
    elif suffix in _PICTURES:
        picture = BytesIO()  # on a full disk, Matplotlib's PDF writer hides the cause
        made.plot().savefig(picture, format=suffix[1:], dpi=150)
        with replacing(path) as temporary:
            temporary.write_bytes(picture.getvalue())
    else:
        made.to_csv(path)


def show_card(made: "Card") -> None:
    from glassformer.cards import words

    scorer = made._scorer
    table, rows = words.brief_text(scorer, _LONGEST_BAND), []
    for term, at in scorer.printed.by_term().items():
        rows.append([term, *[""] * (table.shape[1] - 2)])
        for _, band, *figures in table.iloc[at].itertuples(index=False):
            rows.append([f"  {band}", *figures])
    say(words.headline(scorer.printed), "bold")
    show_rows(rows, header=["", scorer.printed.unit, *table.columns[3:]])
    for note in scorer.printed.notes:
        say(note)


def _show_test(made: "Card", X: Any, y: Any, weights: Any) -> None:
    from glassformer.cards.decisions import cutoff_table, round_cutoffs
    from glassformer.cards.words import cutoffs_as_text
    from glassformer.common.messages import counted, quote

    scorer, sample = made._scorer, made._labelled_rows(X, y, weights)[1]
    say()
    say(f"Scores for {quote(y.name)} on {counted(len(sample), 'row')}", "bold")
    show_rows(scorer.model.scored(sample).measure().items())
    if scorer.printed.scale is not None:
        table = cutoffs_as_text(round_cutoffs(cutoff_table(scorer, sample)))
        say("Cut-offs", "bold")
        show_rows(table.itertuples(index=False), header=list(table.columns))
