"""Moving a card's base, and nothing else."""

from dataclasses import replace
from math import exp

from glassformer.cards.cells import BASE_RATE
from glassformer.cards.printed import Printed

_DIGITS_IN_BASE = 6


def rebalanced(printed: Printed, shift: float) -> Printed:
    """With this added to every row's score, as nearly as its figures can be printed.

    A scorecard has no row for its base, so its mains share the whole points.
    """
    if printed.base_rate is not None:
        base_rate = float(f"{printed.base_rate * exp(shift):.{_DIGITS_IN_BASE}g}")
        changed = {term: x for term, x in printed.changed.items() if term != BASE_RATE}
        return replace(printed, base_rate=base_rate, changed=changed)
    assert printed.scale is not None
    mains = [name for name in printed.by_term() if name in printed.holds]
    each, extra = divmod(round(shift * printed.scale.slope), len(mains))
    shares = {name: each + (k < extra) for k, name in enumerate(mains)}
    figures = ("value", "lower", "upper", "fitted")
    lines = (
        replace(line, **{name: getattr(line, name) + shares.get(line.term, 0) for name in figures})
        for line in printed.lines
    )
    return replace(printed, lines=tuple(lines))
