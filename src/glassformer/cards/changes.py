"""What a person's changes to a valid card may have done unasked."""

import re
from dataclasses import replace

import numpy as np

from glassformer.cards.cells import check_of
from glassformer.cards.labels import UNSEEN, read_band
from glassformer.cards.printed import Line, Printed
from glassformer.cards.scorer import Scorer
from glassformer.common.messages import counted, listing, quote, warn

_FAR_OFF = 500
_ROUNDING_IN_WEIGHT = 0.5  # a sheet that is saved as it is shown has whole weights
_TIGHT_LIST = re.compile(r",\S|;")


def after_changes(scorer: Scorer, as_read: list[Line], checks: list[str]) -> Scorer:
    """Warns of likely slips, and empties the experience of each band that is not as it was."""
    lines = list(scorer.printed.lines)
    stale = [k for k, check in enumerate(checks) if check and check.lower() != check_of(lines[k])]
    typed = [k for k, check in enumerate(checks) if not check]
    _warn_of_decimal_marks(scorer.printed, as_read)
    _warn_of_tight_lists(scorer.printed, [as_read[k] for k in stale + typed])
    _warn_of_lost_rows(scorer.printed, {lines[k].term for k in stale + typed})
    if not stale:
        return scorer
    terms = listing(list(dict.fromkeys(lines[k].term for k in stale)))
    warn(
        f"The bands changed in {counted(len(stale), 'row')}, of {terms}. "
        "Their limits, weights and experience were those of the old bands, and are left empty."
    )
    for k in stale:
        lines[k] = Line(lines[k].term, lines[k].band, lines[k].value)
    return Scorer(replace(scorer.printed, lines=tuple(lines)))


def _warn_of_decimal_marks(printed: Printed, lines: list[Line]) -> None:
    """A spreadsheet that takes the decimal point for grouping turns 1.234 into 1234."""
    if printed.scale is None and (far := [line for line in lines if line.value >= _FAR_OFF]):
        warn(f"{far[0].name} has the relativity {far[0].value:g}. Check its decimal mark.")


def _warn_of_tight_lists(printed: Printed, changed: list[Line]) -> None:
    for line in (each for each in changed if each.term in printed.holds):
        levels = read_band(line.band, printed.holds[line.term]).levels
        if tight := [level for level in levels if _TIGHT_LIST.search(level)]:
            warn(
                f"{line.name}: {quote(tight[0])} is read as one level. "
                "Between two levels, put a comma and a space."
            )
            return


def _warn_of_lost_rows(printed: Printed, changed: set[str]) -> None:
    """Each term's rows share out the same total weight, unless one was deleted."""
    weights = np.array([line.weight for line in printed.lines])
    by_term = {term: weights[at] for term, at in printed.by_term().items() if term not in changed}
    known = {term: own for term, own in by_term.items() if not np.isnan(own).any()}
    whole = max((own.sum() - _ROUNDING_IN_WEIGHT * len(own) for own in known.values()), default=0)
    for term, own in known.items():
        if own.sum() + _ROUNDING_IN_WEIGHT * len(own) < whole * (1 - 1e-6):
            warn(
                f"The term {quote(term)} has less weight than the others, as if a row was deleted. "
                f"A level with no row scores as {UNSEEN}, and a special code as a plain number."
            )
