"""`glassformer refit` and `glassformer rebalance`: bring a card or a model up to date."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from glassformer.cli.card import CARD_SUFFIXES, check_card_outputs, show_card, write_card_file
from glassformer.cli.card_flags import NO_CARD_FLAGS
from glassformer.cli.console import say
from glassformer.cli.file_flags import NO_FILE_FLAGS, Columns, FileFlags
from glassformer.cli.fit_settings import Flags, with_config
from glassformer.cli.judging_flags import TargetFlags
from glassformer.cli.outputs import check_output
from glassformer.cli.results import say_written
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    from glassformer.estimators.card import Card

_NOTABLE = 0.1


@dataclass(frozen=True, kw_only=True)
class _RowFlags(Flags):
    """
    Attributes:
        target: The target's column, if it is named otherwise than at fit.
        sample_weight: The column of row weights. The default is the fit's.
        unweighted: The rows count alike, though the fit had weights.
    """

    target: str | None = None
    sample_weight: str | None = None
    unweighted: bool | None = None

    @property
    def of_rows(self) -> TargetFlags:
        return TargetFlags(**self.given("target", "sample_weight", "unweighted"))


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class RefitFlags(_RowFlags):
    """
    Attributes:
        hold: A term whose figures stay as they are. May be repeated.
        max_change: With 0.1, no row moves over 10% more or less than the book.
    """

    hold: Columns = None
    max_change: float | None = None


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class RebalanceFlags(_RowFlags):
    """
    Attributes:
        to: The mean prediction to reach, or a scorecard's bad rate. The default is the rows' own.
    """

    to: float | None = None


_NO_REFIT_FLAGS, _NO_REBALANCE_FLAGS = RefitFlags(), RebalanceFlags()


def refit(
    card: Path,
    data: Path,
    /,
    *,
    out: Annotated[list[Path], Parameter(json_list=False)],
    config: Path | None = None,
    flags: RefitFlags = _NO_REFIT_FLAGS,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Move a card's figures as far as new rows earn, keeping its bands.

    Args:
        card: A card's file, changed by hand or not.
        data: The new rows, with the target.
        out: A file for the new card: .xlsx, .csv, .tsv, .sql, .onnx, .html or a picture. May be
            repeated.
        config: A TOML file of these settings. A flag overrides it.
    """
    flags, file_flags = with_config(flags, file_flags, config)
    check_card_outputs(out, card, data, config)

    from glassformer import Card
    from glassformer.cli.labelled_rows import read_labelled_rows
    from glassformer.estimators.opening import open_model

    if not isinstance(old := open_model(card), Card):
        raise InputError(f"{card} is a model. Refit its card, which `glassformer card` writes.")
    X, y, weights = read_labelled_rows(old, data, flags.of_rows, file_flags)
    terms = old._scorer.printed.by_term()
    hold = [x for text in flags.hold or () for x in ([text] if text in terms else text.split(","))]
    new = old.refit(X, y, hold, flags.max_change, 1 if weights is None else weights)
    for path in out:
        write_card_file(new, path, NO_CARD_FLAGS, ())
    show_card(new)
    _show_moves(old, new, X, y, weights)
    say_written(*out)


def rebalance(
    model: Path,
    data: Path,
    /,
    *,
    out: Path,
    config: Path | None = None,
    flags: RebalanceFlags = _NO_REBALANCE_FLAGS,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Move only the base of a model or a card, until its mean prediction is right.

    Args:
        model: A model file, or a card's file.
        data: The rows, with the target unless --to is given.
        out: The file to write: a model for a model, and a card for a card.
        config: A TOML file of these settings. A flag overrides it.
    """
    flags, file_flags = with_config(flags, file_flags, config)
    check_output(out, model, data, config)
    if flags.to is not None and flags.target is not None:
        raise InputError("--to and --target each say what the mean should be. Give one.")

    from glassformer import Card
    from glassformer.cli.labelled_rows import read_labelled_rows
    from glassformer.estimators.opening import open_model
    from glassformer.fitting.rebalancing import check_rebalancing

    old, y = open_model(model), None
    check_rebalancing(old._fitted.family, flags.to is None, flags.to)
    if isinstance(old, Card):
        check_card_outputs([out])
    elif out.suffix.lower() in CARD_SUFFIXES:
        raise InputError(
            f"Cannot write {out}: {model} is a model, so the result is one, such as new.glass. "
            "`glassformer card` then writes its card."
        )
    if flags.to is None:
        X, y, weights = read_labelled_rows(old, data, flags.of_rows, file_flags)
    else:
        X, weights = _rows_alone(old, data, flags.of_rows, file_flags)
    new = old.rebalance(X, y, flags.to, 1 if weights is None else weights)
    if isinstance(new, Card):
        write_card_file(new, out, NO_CARD_FLAGS, ())
    else:
        new.save(out)
    _show_means(old, new, X, weights)
    say_written(out)


def _rows_alone(fitted: Any, path: Path, flags: TargetFlags, file_flags: FileFlags) -> Any:
    from glassformer.cli.new_rows import read_new_rows
    from glassformer.cli.target_column import weights_of
    from glassformer.cli.weight_column import with_fitted_weights

    frame = read_new_rows(fitted, path, file_flags)
    name = with_fitted_weights(flags, [fitted], frame, needs_target=False).sample_weight
    weights = None if name is None else weights_of(frame, name)
    if not fitted.schema_.named:  # the rest are matched by position
        frame = frame.without(
            [x for x in (name, fitted.target_name_) if x is not None and x in frame.lookup]
        )
    return frame, weights


def _show_moves(old: "Card", new: "Card", X: Any, y: Any, weights: Any) -> None:
    import numpy as np

    from glassformer.common.messages import quietly
    from glassformer.model.edits import match_totals

    with quietly():  # the refit has warned of these rows
        before, after = (card._scored_rows(X, y, weights)[1] for card in (old, new))
    scale, moves = old._scorer.printed.scale, (after.score - before.score)[:, 0]
    [level] = match_totals(before.family, after.score, before.score, before.weight)
    way = -1 if scale is not None and scale.toward else 1
    book, beyond = np.expm1(way * level), np.expm1(way * (moves - level))
    say(
        f"The book's {'premium' if scale is None else 'odds of bad'} moved by {book:+z.1%}. "
        f"Beside that, rows moved from {beyond.min():+z.1%} to {beyond.max():+z.1%}, and "
        f"{np.mean(np.abs(beyond) > _NOTABLE):.1%} of them by over {_NOTABLE:.0%}."
    )


def _show_means(old: Any, new: Any, X: Any, weights: Any) -> None:
    import numpy as np

    from glassformer import Card
    from glassformer.common.messages import number, quietly

    family, roles = old._fitted.family, old.schema_.roles
    if family.n_scores > 1:
        say("Each class's mean probability is now its share of the rows.")
        return
    with quietly():  # rebalancing has warned of these rows
        sample = old._unlabelled_rows(X, weights)
    means = [x._fitted.scored(sample).outcome()[1] for x in (old, new)]
    before, after = np.average(means, axis=1, weights=sample.target.weight)
    what = "mean prediction" + " for a unit of exposure" * (roles.exposure is not None)
    if isinstance(old, Card) and (scale := old._scorer.printed.scale) is not None:
        what = "expected bad rate"
        before, after = (1 - before, 1 - after) if scale.toward else (before, after)
    say(f"The {what} went from {number(before)} to {number(after)}.")
