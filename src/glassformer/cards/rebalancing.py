"""Moving a card's base, and nothing else."""

from collections.abc import Mapping
from dataclasses import replace
from math import exp

from glassformer.cards.cells import BASE_RATE
from glassformer.cards.printed import Line, Printed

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
    return replace(printed, lines=with_more_points(printed, shares))


def with_more_points(printed: Printed, shares: Mapping[str, int]) -> tuple[Line, ...]:
    """Every line of a term gains that term's share."""
    figures = ("value", "lower", "upper", "fitted")
    return tuple(
        replace(line, **{name: getattr(line, name) + shares.get(line.term, 0) for name in figures})
        for line in printed.lines
    )
