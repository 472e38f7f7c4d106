"""Finding hand edits in a card's file, and refusing likely slips."""

import re
from dataclasses import replace
from math import isclose, isnan, nan

from glassformer.cards.labels import UNSEEN, unquoted_parts
from glassformer.cards.printed import Line
from glassformer.cards.scorer import Scorer
from glassformer.cards.stamps import Row, Stamp, key_of
from glassformer.common.messages import counted, listing, quote, warn

_FAR_OFF = 500
_TIGHT_LIST = re.compile(r",(?!\d{3}\b)\S|;")


def after_changes(scorer: Scorer, rows: list[Row]) -> Scorer:
    """`rows` are the scorer's lines, as the file has them."""
    printed, lines = scorer.printed, list(scorer.printed.lines)
    if not any(row.stamp.key for row in rows):  # so no limit or weight is known to be its band's
        lines = [Line(line.term, line.band, line.value, fitted=line.value) for line in lines]
        return Scorer(replace(printed, lines=tuple(lines)))
    stale = []
    for term, at in printed.by_term().items():
        kept = [k for k in at if rows[k].stamp.key == key_of(lines[k])]
        n_written = max(rows[k].stamp.rows for k in at)
        if len(at) == len(kept) < n_written:
            raise rows[at[0]].line.refusal(
                f"Its term had {n_written} rows, and has {len(at)}. Put the others back, or add "
                f"what they held to a band, such as that of {UNSEEN}. To do without them, empty "
                "the term's cells under `check`."
            )
        has_levels = term in printed.holds and printed.holds[term].kind == "levels"
        for k in at:
            if k in kept:
                lines[k] = _as_stamped(lines[k], rows[k].stamp)
                continue
            if has_levels:
                _refuse_tight_lists(rows[k].line)
            stale += [term] * bool(rows[k].stamp.key)
            lines[k] = _as_typed(lines[k], rows[k].stamp, has_levels and 0 < n_written == len(kept))
    if printed.scale is None:
        for line, row in zip(lines, rows, strict=True):
            _check_decimal_mark(replace(line, place=row.line.place), row.stamp)
    if stale:
        warn(
            f"The bands changed in {counted(len(stale), 'row')}, of "
            f"{listing(list(dict.fromkeys(stale)))}. Their limits, weights and experience were "
            "those of the old bands, and are left empty."
        )
    return Scorer(replace(printed, lines=tuple(lines)))


def refuse_lost_decimal_mark(line: Line, fitted: float) -> None:
    """A spreadsheet that takes the decimal point for grouping turns 1.234 into 1234."""
    if isclose(line.value, 1000 * fitted):
        raise line.refusal(
            f"It is {line.value:g}, and was {fitted:g}, as if it lost its decimal mark. "
            "If you mean it, empty its cell under `check`."
        )


def _as_stamped(line: Line, stamp: Stamp) -> Line:
    fitted, effect = (nan if x is None else x for x in (stamp.fitted, stamp.effect))
    return replace(line, fitted=fitted, effect=effect)


def _as_typed(line: Line, stamp: Stamp, is_new_level: bool) -> Line:
    """A band that the fit did not have. A row that was added may come with its own experience."""
    weight, actual = (nan, nan) if stamp.key else (line.weight, line.actual)
    if is_new_level and isnan(weight):  # the term's other rows still hold all of the weight
        weight = 0.0
    return Line(line.term, line.band, line.value, weight=weight, actual=actual)


def _check_decimal_mark(line: Line, stamp: Stamp) -> None:
    refuse_lost_decimal_mark(line, line.fitted)
    if line.value >= _FAR_OFF and (line.is_changed or not stamp.rows):
        warn(f"{line.name} has the relativity {line.value:g}. Check its decimal mark.")


def _refuse_tight_lists(line: Line) -> None:
    if tight := [part for part in unquoted_parts(line.band) if _TIGHT_LIST.search(part)]:
        raise line.refusal(
            f"{quote(tight[0])} could be one level or several. Between two levels put a comma "
            "and a space, or put one level in double quotes."
        )
