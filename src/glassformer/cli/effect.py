"""`glassformer effect`: print or write a term's table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from glassformer.cli.console import say
from glassformer.cli.file_flags import Numbers
from glassformer.cli.results import check_results, say_written, show_table, write_table
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from glassformer.data.schema.feature import Feature


def effect(
    model: Path,
    feature: str | None = None,
    other: str | None = None,
    /,
    *,
    at: Numbers = None,
    reference: Numbers = None,
    scale: Literal["link", "ratio"] = "link",
    kind: Literal["additive", "marginal"] = "additive",
    out: Path | None = None,
    coefficients: bool = False,
    variances: bool = False,
) -> None:
    """Print a term's table with its 95% band or, with no feature, every term's importance.

    Args:
        model: A model file that fit saved.
        feature: The feature, or a pair's name.
        other: A pair's second feature.
        at: The values to read the table at, such as 40,50. For a pair, repeat it as age=40,50.
            For a map, each is a place, such as 51.5,-0.1.
        reference: The value that the others are set against. For a pair, repeat it as age=40.
        scale: ratio gives relativities, odds ratios or hazard ratios.
        kind: marginal gives the mean score around each value, with no band.
        out: Also write the table, as .csv, .tsv, .csv.gz or .parquet.
        coefficients: Give the slopes and contrasts of fixed effects and straight lines. It takes
            --scale, and --reference as arm=placebo.
        variances: Give the variance components of the random terms.
    """
    is_plain = not (at or feature) and kind == "additive"
    if coefficients and (variances or not is_plain):
        raise InputError("--coefficients takes only --reference, --scale and --out.")
    if variances and (reference or scale != "link" or not is_plain):
        raise InputError("--variances takes only --out.")
    if (
        feature is None
        and not coefficients
        and (at or reference or (scale, kind) != ("link", "additive"))
    ):
        raise InputError("--at, --reference, --scale and --kind are for one term, so name it.")
    check_results(out, None, model)

    from glassformer import load
    from glassformer.analysis import labels
    from glassformer.analysis.folding import folded_words, minor_pairs

    fitted = load(model)
    if coefficients:
        title, table = "Coefficients", fitted.coefficients(_levels(fitted, reference), scale=scale)
    elif variances:
        if fitted.variance_components_.empty:
            raise InputError("The model has no variance components: they come from --random.")
        title, table = "Variances", fitted.variance_components_.rename_axis("column").to_frame()
    elif feature is None:
        title, table = "Terms", fitted.summary()
    else:
        names = [_own_name(fitted, name) for name in (feature, other) if name is not None]
        table = _table(fitted, names, at, reference, scale=scale, kind=kind)
        family, target = fitted._fitted.family, labels.target_label(fitted._fitted)
        words = family.ratio_words(target) if scale == "ratio" else family.score_words(target)
        title = f"Effect of {' & '.join(map(str, names))}: {words}"
    write_table(table, out)
    say(title, "bold")
    is_summary = feature is None and not (coefficients or variances)
    minor = [fitted._fitted.term_names[k] for k in minor_pairs(fitted._fitted) if is_summary]
    show_table(table.drop(index=minor))
    if minor:
        say(f"  And {folded_words(fitted._fitted)}. --out writes every term.")
    say_written(out)


def _own_name(fitted: Any, text: str) -> Any:
    """A name may be a number in the model."""
    return {str(name): name for name in fitted._fitted.term_names}.get(text, text)


def _levels(fitted: Any, reference: list[str] | None) -> dict[Any, str]:
    """Names and levels may hold an equals sign too, so the longest name that fits is taken."""
    found, names = {}, [feature.name for feature in fitted.schema_.features]
    for text in reference or ():
        if not (fitting := [name for name in names if text.startswith(f"{name}=")]):
            raise InputError(f"--reference takes FEATURE=LEVEL here, not {text!r}.")
        name = max(fitting, key=lambda name: len(str(name)))
        found[name] = text.removeprefix(f"{name}=")
    return found


def _table(
    fitted: Any, names: list[Any], at: list[str] | None, reference: list[str] | None, **more: Any
) -> "pd.DataFrame":
    model = fitted._fitted
    features = model.terms[model.find_term(names[0] if len(names) == 1 else names)[0]].features
    points = _places(at, features) or _by_feature("at", at, features)
    if places := _places(reference, features):
        reference = [
            f"{x.name}={v}" for each in places for x, v in zip(features, each, strict=True)
        ]
    base = _by_feature("reference", reference, features)
    if any(len(values) > 1 for values in base.values()):
        raise InputError("--reference takes one value of each feature.")
    one: Any = {name: values[0] for name, values in base.items()} or None
    if one is not None and len(features) == 1:
        one = one[features[0].name]
    return fitted.effect(*names, at=points or None, reference=one, **more)


def _places(texts: list[str] | None, features: "tuple[Feature, ...]") -> list[tuple[str, ...]]:
    """A map's points, each written as LATITUDE,LONGITUDE."""
    if not texts or features[0].role != "spatial" or any("=" in text for text in texts):
        return []
    if wrong := [text for text in texts if text.count(",") != 1]:
        raise InputError(f"A place is a latitude and a longitude, as 51.5,-0.1, not {wrong[0]!r}.")
    return [tuple(text.split(",")) for text in texts]


def _by_feature(
    flag: str, texts: list[str] | None, features: "tuple[Feature, ...]"
) -> dict[Any, list[str]]:
    found: dict[Any, list[str]] = {}
    for text in texts or ():
        named = [each for each in features if text.startswith(f"{each.name}=")]
        if not named and len(features) > 1:
            raise InputError(f"For a pair, name the feature: --{flag} {features[0].name}={text}.")
        own = (named or features)[0]
        values = text.removeprefix(f"{own.name}=")
        is_level = values in map(str, own.levels)  # which may hold a comma
        found.setdefault(own.name, []).extend([values] if is_level else values.split(","))
    return found
