"""Numbers written with a currency, thousands, a per cent sign or a limit, in SQL."""

from functools import cache
from itertools import chain, product

import numpy as np

from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.data.spelling.decimal_marks import Habit, sizes_in
from glassformer.data.spelling.numbers import BEYOND_LIMIT, CURRENCIES, DECIMAL_COMMA, PERCENT
from glassformer.data.spelling.per_cent import least_percentage
from glassformer.export.doubts import Ranges, doubtful_sizes, thousandths
from glassformer.export.spellings import read_cells
from glassformer.export.sql.dialect import DIGITS, Branches, Dialect, case
from glassformer.export.sql.text import Reading, TextSteps, has_only_stray_words

_CURRENCIES = [currency for currency in CURRENCIES if currency.isascii()]
_SIGNS = {"−": "-", "–": "-", "’": "'", "≤": "<=", "≥": ">=", "￥": "$", "￡": "$", "￦": "$"}
_SIGNS |= {currency: "$" for currency in CURRENCIES if not currency.isascii()}
_SYMBOLS = "".join(sorted(set("+-()%<>= " + "".join(_CURRENCIES))))
_NUMBER_LETTERS = _SYMBOLS + DIGITS + ".,'e"
_OTHER_LETTERS = "".join(x for x in map(chr, range(33, 127)) if x not in _NUMBER_LETTERS)

_STRAY = "?"
_PROBE = 7.0
# What a wrapper makes of the digits, by what it makes of the probe.
_MEANINGS = {
    sign + "#" + unit: float(f"{sign}{_PROBE}{unit}") for sign in ("", "-") for unit in ("", "e-2")
}
_MEANINGS |= {
    side + form: value + way * BEYOND_LIMIT * abs(value)
    for form, value in _MEANINGS.items()
    for side, way in (("<", -1), (">", 1))
}


def read_number(steps: TextSteps, feature: Feature, text: str) -> Reading:
    """With the decimal mark of the fit. A cell that needs the other mark is not read."""
    sql, has_comma = steps.sql, DECIMAL_COMMA in (feature.marks or ())
    if not (feature.marks or feature.written_as or feature.has_stray_text):
        # The long way would multiply the query's size, for text that this column never held.
        return Reading(_plain_number(sql, feature, text), is_stray=[])
    plain = steps.in_ascii(text, _SIGNS)
    core = steps.add("core", sql.trimmed(plain, _SYMBOLS))
    wrappers = _wrappers(feature.reads_limits)
    form = steps.add("form", sql.look_up(wrappers, f"replace({plain}, {core}, '#')"))
    digits = _without_groups(steps, core, has_comma)
    signed = f"replace({sql.trimmed(form, '<>')}, '#', {digits})"
    number = steps.add("number", sql.text_number(steps.add("signed", signed)))
    beyond = f"{sql.number(BEYOND_LIMIT)} * coalesce(nullif(abs({number}), 0), 1)"
    limits = [
        (sql.like(form, f"{side}%"), f"{number} {way} {beyond}") for side, way in ("<-", ">+")
    ]
    value, has_percent = steps.add("usual", case(limits, number)), sql.like(form, "%e-2")
    doubts = _doubts(sql, feature, core, value, form)
    value = steps.add(
        "read", case([*_wrong_unit(sql, feature, value, has_percent), *doubts], value)
    )
    is_infinite = sql.is_among(sql.trimmed(f"lower({plain})", _SYMBOLS), ("inf", "infinity"))
    if has_only_stray_words(feature):
        return Reading(value, [f"{steps.is_word(text)} AND NOT {is_infinite}"], has_percent)
    odd = steps.add("odd", sql.trimmed(plain, _NUMBER_LETTERS))
    has_no_digit = steps.has_no_digit(steps.add("shape", sql.shape(plain)))
    has_other_letter = f"{sql.trimmed(odd, _OTHER_LETTERS)} <> {odd}"
    is_stray = [
        f"({has_no_digit} OR {has_other_letter}) AND NOT {is_infinite}",
        f"{sql.like(core, '%-%')} AND {steps.holds_only(core, DIGITS + '-')}",
        f"{form} = '{_STRAY}'",
    ]
    return Reading(value, is_stray, has_percent)


def _plain_number(sql: Dialect, feature: Feature, text: str) -> str:
    number, habit = sql.text_number(text), feature.habit
    assert isinstance(habit, Habit)
    if not habit.could_be_grouped(thousandths()):
        return number
    return case(_doubts(sql, feature, sql.trimmed(text, "+-"), number, None), number)


def _doubts(sql: Dialect, feature: Feature, core: str, value: str, form: str | None) -> Branches:
    """For a word such as 2.500, which the fit's range may turn to 2500, or leave unread."""
    habit, branches = feature.habit, []
    assert isinstance(habit, Habit)

    def within(ranges: Ranges, result: str) -> Branches:
        ends = ([sql.number(end) for end in both] for both in ranges)
        return [(f"abs({value}) BETWEEN {low} AND {high}", result) for low, high in ends]

    for mark in "." if form is None else ".,":
        is_decimal = mark == (habit.mark or ".")
        taken, refused = doubtful_sizes(habit, is_decimal)
        other = sql.rounded("floor", f"{value} * 1000 + 5e-1") if is_decimal else f"{value} / 1000"
        if form is not None:  # beside a limit, the other reading would not be exact
            other = case([(sql.is_among(form, ("#", "-#")), other)])
        changes = [*within(taken, other), *within(refused, "NULL")]
        if form is not None:
            shares = within([*chain(*doubtful_sizes(habit, is_decimal, 0.01))], "NULL")
            changes.insert(0, (sql.like(form, "%e-2"), case(shares, value)))
        codes = [(f"{value} = {sql.number(code)}", value) for code in habit.codes]
        is_alike = sql.is_among(sql.shape(core), (f"{'9' * n}{mark}999" for n in (1, 2, 3)))
        branches.append(
            (f"{is_alike} AND NOT {sql.like(core, '0%')}", case([*codes, *changes], value))
        )
    return branches


def _wrong_unit(sql: Dialect, feature: Feature, value: str, has_percent: str) -> Branches:
    """A per cent sign in a column that had none, and whose numbers were no such fractions."""
    least = min(least_percentage(sizes_in(feature.span)), 1e308)
    if feature.written_as == PERCENT or not least:
        return []
    return [(f"{has_percent} AND {value} <> 0 AND abs({value}) < {sql.number(least)}", "NULL")]


def _without_groups(steps: TextSteps, core: str, has_comma: bool) -> str:
    """The digits with a decimal point and no thousands, or NULL if they are grouped amiss."""
    sql = steps.sql
    swap = {",": "_", ".": ",", "_": "."} if has_comma else {}
    is_clear = f"{sql.position(core, '_')} = 0"
    pointed = steps.add("pointed", sql.replaced(core, swap | dict.fromkeys("' ", ",")), is_clear)
    whole = steps.before(pointed, ".")
    groups = steps.add("groups", sql.shape(whole))
    is_grouped = (
        f"{sql.is_among(groups, _groupings(has_comma))} AND NOT {sql.like(pointed, '0%')} AND "
        + steps.holds_only(f"substr({pointed}, length({groups}) + 2)", DIGITS)
    )
    is_valid = f"{sql.position(pointed, ',')} = 0 OR {is_grouped}"
    return steps.add("digits", sql.replaced(pointed, {",": ""}), is_valid)


def _groupings(has_comma: bool) -> list[str]:
    thousands = ["9" * first + ",999" * n for first in (1, 2, 3) for n in range(1, 6)]
    lakhs = ["9" * first + ",99" * n + ",999" for first in (1, 2) for n in range(1, 5)]
    return thousands if has_comma else thousands + lakhs


@cache
def _wrappers(reads_limits: bool) -> dict[str, str]:
    """What may stand around the digits, and what `predict` makes of it."""
    signs = ("{}", "-{}", "+{}", "({})", "{}-", "{}+")
    units = ("#", "#%", "# %")
    wrappers = [sign.format(unit) for sign, unit in product(signs, units)]
    for currency, gap in product(_CURRENCIES, ("", " ")):
        for amount in (f"{currency}{gap}{{}}", f"{{}}{gap}{currency}"):
            wrappers += [sign.format(amount.format("#")) for sign in signs]
            wrappers += [amount.format(sign.format("#")) for sign in signs]
    limits = product(("<", ">", "<=", ">="), ("", " "), ("#", "-#", "#%", "$#"))
    wrappers += ["".join(parts) for parts in limits]
    words = np.array([wrapper.replace("#", f"{_PROBE:g}") for wrapper in wrappers], dtype=object)
    feature = Feature("", "number", has_stray_text=True, marks=() if reads_limits else None)
    values = read_cells(Schema(()), feature, words)
    meanings = {value: form for form, value in _MEANINGS.items()}
    return {
        wrapper: _STRAY if np.isnan(value) else meanings[value]
        for wrapper, value in zip(wrappers, values, strict=True)
        if np.isnan(value) or value in meanings
    }
