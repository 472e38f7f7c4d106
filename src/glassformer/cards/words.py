"""A card formatted as text, for a terminal, a page or a sheet."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import pandas as pd

from glassformer.cards.cells import BASE_RATE, SCALE
from glassformer.cards.printed import Printed
from glassformer.cards.scorer import Scorer
from glassformer.common.messages import counted, number, quote, short
from glassformer.data.frames.columns import cell_text

_MOST_DECIMALS = 9


def headline(printed: Printed) -> str:
    """How to use the card, and what a person has changed in it."""
    said, now = [_use(printed)], setting_figures(printed)
    said += [
        f"The {term[1:-1]} changed by hand from {cell_text(before)} to {cell_text(now[term])}."
        for term, before in printed.changed.items()
        if term in now
    ]
    if n_changed := sum(line.is_changed for line in printed.lines):
        said.append(f"{counted(n_changed, 'row')} changed by hand.")
    return " ".join(said)


def setting_figures(printed: Printed) -> dict[str, Any]:
    """The base rate or the scale, by the names of their rows."""
    if printed.scale is None:
        return {BASE_RATE: printed.base_rate}
    return {term: getattr(printed.scale, name) for term, name in SCALE.items()}


def _use(printed: Printed) -> str:
    if (scale := printed.scale) is not None:
        return (
            f"Scorecard: add one figure from each term. At {scale.points:g} points the odds of "
            f"{quote(class_label(printed, scale.toward))} are {scale.odds:g} to 1, and they double "
            f"every {scale.pdo:g} points."
        )
    roles = printed.schema.roles
    factors = ["one relativity from each term"]
    factors += [quote(roles.exposure)] if roles.exposure is not None else []
    factors += [f"exp({quote(roles.offset)})"] if roles.offset is not None else []
    by = ", and by ".join(factors)
    return f"Rating table: multiply the base rate, {cell_text(printed.base_rate)}, by {by}."


def class_label(printed: Printed, code: int) -> Any:
    return cast(Any, printed.family).labels[code]


def weight_words(printed: Printed) -> str:
    return "rows" if printed.schema.roles.exposure is None else "exposure"


def decimals(scorer: Scorer) -> int:
    """As many as show every value whole."""
    values = np.nan_to_num([(line.value, line.fitted) for line in scorer.printed.lines])
    enough = (k for k in range(_MOST_DECIMALS) if (values.round(k) == values).all())
    return next(enough, _MOST_DECIMALS)


def as_text(scorer: Scorer) -> pd.DataFrame:
    """The table, with an empty cell for what is not known."""
    table, places = scorer.table(), decimals(scorer)
    forms: dict[str, Callable[[float], str]]
    forms = dict.fromkeys(("value", "lower", "upper", "fitted"), f"{{:z.{places}f}}".format)
    forms |= {"weight": lambda x: number(x, 3), "woe": "{:z.3f}".format, "iv": "{:.4f}".format}
    forms |= {"actual": outcome_form(scorer.printed), "changed": lambda x: "changed" if x else ""}
    for name in table.columns[2:]:
        table[name] = ["" if np.isnan(x) else forms[name](x) for x in table[name]]
    return table


def brief_text(scorer: Scorer, longest_band: int) -> pd.DataFrame:
    table = as_text(scorer)
    return table.assign(band=[short(band, longest_band) for band in table["band"]])


def outcome_form(printed: Printed) -> Callable[[float], str]:
    return number if printed.scale is None else "{:.1%}".format


def cutoffs_as_text(table: pd.DataFrame) -> pd.DataFrame:
    forms = {"cutoff": str, "approved": "{:,}".format}
    return pd.DataFrame({x: table[x].map(forms.get(x, "{:.1%}".format)) for x in table.columns})
