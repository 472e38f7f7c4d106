"""`glassformer simplify`: refit a model as a few steps a feature."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from glassformer.cli.console import as_typed, say
from glassformer.cli.file_flags import NO_FILE_FLAGS, Columns, FileFlags
from glassformer.cli.fit_settings import Flags, with_config
from glassformer.cli.judging_flags import TargetFlags
from glassformer.cli.outputs import check_output
from glassformer.common.errors import InputError


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class SimplifyFlags(Flags):
    """
    Attributes:
        max_bands: The most bands or groups a feature. The default is 8.
        min_share: The least share of the rows or exposure in a band. The default is 0.05, and
            less for a band that clearly differs, or in a column that nearly always has one value.
        digits: The significant digits of an edge. The default is 2.
        drop: Leave out weak terms, which is the default.
        target: The target's column, if it is named otherwise than at fit.
        sample_weight: The column of row weights. The default is the fit's.
        severity: A model of the cost of a claim, to multiply this model of their count by.
            --target then names the column of total costs.
        max_terms: The most terms, each chosen by what it adds to the others.
        territories: The most zones for a column's levels, as COLUMN=10. They replace a map, and
            all other terms that are constant within those levels. May be repeated.
    """

    max_bands: int | None = None
    min_share: float | None = None
    digits: int | None = None
    drop: Annotated[bool | None, Parameter(negative="--no-drop")] = None
    target: str | None = None
    sample_weight: str | None = None
    severity: Path | None = None
    max_terms: int | None = None
    territories: Columns = None


_NO_FLAGS = SimplifyFlags()


def simplify(
    model: Path,
    data: Path,
    /,
    *,
    out: Path,
    config: Path | None = None,
    flags: SimplifyFlags = _NO_FLAGS,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Refit a model as a few bands a feature, ready to become a card.

    Args:
        model: A model file that fit saved.
        data: The rows that it was fitted on, with the target.
        out: The model file to write, such as simple.glass.
        config: A TOML file of these settings. A flag overrides it.
    """
    flags, file_flags = with_config(flags, file_flags, config)
    check_output(out, model, data, config, flags.severity)
    if flags.severity is not None and flags.target is None:
        raise InputError("With --severity, name the column of total costs with --target.")

    from glassformer import combine, load
    from glassformer.cli.fitting.column_flags import one_by_column
    from glassformer.cli.labelled_rows import read_labelled_rows

    fitted = load(model)
    if flags.severity is not None:
        fitted = combine(fitted, load(flags.severity))
    wanted = TargetFlags(**flags.given("target", "sample_weight"))
    X, y, weights = read_labelled_rows(fitted, data, wanted, file_flags, is_refit=True)
    settings = flags.given("max_bands", "min_share", "digits", "drop", "max_terms")
    settings["territories"] = one_by_column("territories", flags.territories, X, int, "two counts")
    simple = fitted.simplify(X, y, **settings, sample_weight=weights)
    simple.save(out)
    _describe(fitted, simple)
    say(f"Saved {out}")
    if (kind := simple._fitted.family.card) is not None:
        toward = " --toward GOOD_CLASS" if kind == "scorecard" else ""
        say(f"Next: glassformer card {as_typed(out)}{toward} --out card.xlsx")


def _describe(whole: Any, simple: Any) -> None:
    from glassformer.common.messages import counted, listing, number
    from glassformer.fitting.simplify.territories import TOO_WEAK
    from glassformer.model.terms import shown_terms

    model, cost = simple._fitted, simple._fitted.distillation
    n_features, n_pairs = len(model.tables.mains), len(model.tables.pairs)
    say(f"Kept {counted(n_features, 'feature')} and {counted(n_pairs, 'pair')}", "bold")
    gone = [x for x in shown_terms(whole._fitted.terms).values() if x.name not in model.term_names]
    by_reason: dict[str, list[Any]] = {}
    for term in gone:
        reasons = {model.schema.left_out.get(feature.column, TOO_WEAK) for feature in term.features}
        reason = reasons.pop() if len(reasons) == 1 else TOO_WEAK
        by_reason.setdefault(reason, []).append(term.name)
    for reason, names in by_reason.items():
        heading = "Dropped as too weak" if reason == TOO_WEAK else f"Now {reason}"
        say(f"{heading}: {listing(names, most=40)}")
    if (lost := cost.accuracy_lost) is not None:
        say(
            f"The deviance on these rows went from {number(cost.whole_deviance)} to "
            f"{number(cost.tables_deviance)} ({lost:+.2%})"
        )
