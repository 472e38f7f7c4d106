"""Which column weights a file's rows, for a model or a card that is fitted already."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from glassformer.cli.console import caution, note
from glassformer.cli.judging_flags import TargetFlags
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.frame import Frame


def with_fitted_weights(
    flags: TargetFlags,
    fits: Sequence[Any],
    frame: Frame,
    *,
    needs_target: bool = True,
    is_refit: bool = False,
) -> TargetFlags:
    """The flags with the fits' own column of weights, unless they say otherwise."""
    if flags.unweighted and flags.sample_weight is not None:
        raise InputError("--sample-weight and --unweighted contradict each other. Give one.")
    names = [each._fitted.weight_name for each in fits if each._fitted.is_weighted]
    if flags.unweighted or flags.sample_weight is not None or not names:
        return flags
    found = list(dict.fromkeys(frame.own_name(x) for x in names if _has(frame, x)))
    if len(found) == 1:
        note(f"The rows are weighted by {quote(found[0])}, as at fit.")
        return replace(flags, sample_weight=str(found[0]))
    if not (found or needs_target or flags.target or _has(frame, fits[0].target_name_)):
        # These are the rows of daily use, which the weighted training rows stood for.
        caution("The file has neither the fit's weights nor its target, so its rows count alike.")
        return flags
    if found:
        cause = f"The models were fitted with different weights: {listing(found)}."
    elif names[0] is None:
        cause = "The model was fitted with weights that had no name."
    else:
        cause = f"The model was fitted with the weights {quote(names[0])}, which the file lacks."
    plain = "" if is_refit else ", or give --unweighted if the rows are a plain sample"
    raise InputError(f"{cause} Name the column of weights with --sample-weight{plain}.")


def _has(frame: Frame, name: Any) -> bool:
    return name is not None and name in frame.lookup
