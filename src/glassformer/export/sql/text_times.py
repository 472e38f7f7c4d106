"""Dates, times of day and durations written as text, in SQL."""

from itertools import product

from glassformer.data.schema.feature import Feature
from glassformer.data.spelling.durations import DAY
from glassformer.data.spelling.serial_days import PLACEHOLDERS, SERIAL_DAY_OF_1970, SERIAL_DAYS
from glassformer.export.sql.dialect import DIGITS, case
from glassformer.export.sql.text import Reading, TextSteps, has_only_stray_words
from glassformer.export.sql.text_days import read_day

_CLOCKS = (":99", ":99:99", ":99:99.9")
_HALVES = ("", "am", "pm", " am", " pm")
_BEFORE_ZONE = ["".join(x) for x in product(_HALVES, ("", " "), ("", "z", "utc", "gmt"))]
_ZONES = ["", *("".join(x) for x in product("+-", ("99", "9999", "99:99")))]
_DAYS = {"".join(x) for x in product((" day", " days"), ("", ","), ("", " "), ("", "+"))}


def read_date(steps: TextSteps, feature: Feature, text: str) -> Reading:
    """A day, and perhaps a time and a zone; or a spreadsheet's serial day."""
    sql = steps.sql
    plain, shape = _plain(steps, text)
    is_from_sas = sql.like(shape, "99___9999:%")  # 30Jul2017:00:00:00
    spaced = f"substr({plain}, 1, 9) || ' ' || substr({plain}, 11)"
    plain = steps.add("spaced", case([(is_from_sas, spaced)], plain))
    start, rest, time, is_clock = _cut_at_time(steps, plain, shape)
    day = case(
        [
            (f"{rest} = ''", plain),
            (sql.like(start, "% "), sql.trimmed(start, ", ", "TRAILING")),
            (sql.like(start, "%t"), f"substr({start}, 1, length({start}) - 1)"),
        ]
    )
    days, is_no_day = read_day(steps, feature, steps.add("day", day), shape)
    zone = steps.add("zone", sql.trimmed(_after_clock(steps, rest), " apmzutcg", "LEADING"))
    offset = _zone_seconds(steps, zone)
    tail = _after_clock(steps, rest)
    words = f"substr({tail}, 1, length({tail}) - length({zone}))"
    is_time = (
        f"{sql.is_among(words, _BEFORE_ZONE)} AND {time} <= {DAY} "
        f"AND {sql.position(plain, ':')} - length({start}) <= 3"
    )
    clock = steps.add("moment", case([(f"{rest} = ''", "0e0"), (is_time, f"{time} - {offset}")]))
    value = steps.add("read", f"coalesce({days} * {DAY} + {clock}, {_serial_seconds(steps, text)})")
    if has_only_stray_words(feature):
        return Reading(value, [steps.is_word(text, DIGITS[1:])])
    is_no_time = f"({is_clock} AND {days} IS NOT NULL AND coalesce({time}, 1e9) > {DAY})"
    is_stray = [steps.has_no_digit(shape), is_no_day, is_no_time]
    if "%" not in (feature.written_as or ""):  # a format of the user's might be all digits
        is_stray.append(f"({steps.holds_only(plain, DIGITS)} AND length({plain}) <> 8)")
    return Reading(value, is_stray)


def _serial_seconds(steps: TextSteps, text: str) -> str:
    sql, (first, stop) = steps.sql, SERIAL_DAYS
    is_plain = f"{steps.holds_only(text, DIGITS + '.,')} AND NOT {sql.like(text, '0%')}"
    day = steps.add("serial", sql.text_number(sql.replaced(text, {",": "."})), is_plain)
    is_day = f"{day} >= {first} AND {day} < {stop} AND {day} NOT IN {PLACEHOLDERS}"
    return case([(is_day, sql.rounded("floor", f"({day} - {SERIAL_DAY_OF_1970}) * {DAY} + 5e-1"))])


def read_duration(steps: TextSteps, feature: Feature, text: str) -> Reading:
    """Such as 2 days 03:00:00, 27:00 or 3:00 PM."""
    sql = steps.sql
    plain, shape = _plain(steps, text)
    start, rest, time, is_clock = _cut_at_time(steps, plain, shape)
    is_negative = f"{sql.like(start, '%-')} AND {rest} <> ''"
    unsigned = case([(is_negative, f"substr({start}, 1, length({start}) - 1)")], start)
    span = steps.add("span", case([(f"{rest} = ''", plain)], unsigned))
    count = steps.add("count", steps.before(span, " "))
    has_days = (
        f"{sql.is_among(f'substr({span}, length({count}) + 1)', sorted(_DAYS))} "
        f"AND {steps.holds_only(count, DIGITS + '-')}"
    )
    days = case([(f"{span} = ''", "0e0"), (has_days, sql.text_number(count))])
    is_time = sql.is_among(_after_clock(steps, rest), _HALVES)
    signed = case([(is_negative, f"-{time}")], time)
    clock = steps.add("moment", case([(f"{rest} = ''", "0e0"), (is_time, signed)]))
    value = steps.add("read", f"{days} * {DAY} + {clock}")
    if sql.holds_seconds and not feature.has_stray_text:
        value = f"coalesce({value}, {sql.text_number(plain)})"
    if has_only_stray_words(feature):
        return Reading(value, [steps.is_word(text)])
    is_no_time = f"({is_clock} AND {time} IS NULL)"
    no_unit = f"({sql.position(plain, ':')} = 0 AND {sql.position(plain, 'day')} = 0)"
    return Reading(value, [steps.has_no_digit(shape), is_no_time, no_unit])


def _after_clock(steps: TextSteps, rest: str) -> str:
    return steps.sql.trimmed(rest, DIGITS + ":.,", "LEADING")


def _plain(steps: TextSteps, text: str) -> tuple[str, str]:
    """The text in lower case, and its shape."""
    letters = steps.in_ascii(text, {})
    return steps.add("plain", f"lower({letters})"), steps.add("shape", steps.sql.shape(letters))


def _cut_at_time(steps: TextSteps, plain: str, shape: str) -> tuple[str, str, str, str]:
    """What precedes the hour, all from its colon on, the time in seconds, and a test for a clock.

    The time is NULL if the clock has too many minutes, seconds or hours.
    """
    sql, head = steps.sql, steps.before(plain, ":")
    start = steps.add("start", sql.trimmed(head, DIGITS, "TRAILING"))
    rest = steps.add("rest", f"substr({plain}, length({head}) + 1)")
    hours = steps.add("hours", f"substr({head}, length({start}) + 1)")
    length = f"length({rest}) - length({_after_clock(steps, rest)})"
    clock = steps.add("clock", sql.replaced(f"substr({rest}, 1, {length})", {",": "."}))
    form = sql.replaced(
        f"substr({shape}, length({head}) + 1, {sql.least([length, '8'])})", {",": "."}
    )
    is_clock = steps.add(
        "is_clock",
        f"{sql.is_among(form, _CLOCKS)} AND length({hours}) BETWEEN 1 AND 9 "
        f"AND {steps.holds_only(f'substr({clock}, 8)', DIGITS)}",
    )
    hour, minute, second = (
        steps.add(unit, steps.number(digits), is_clock)
        for unit, digits in (
            ("hour", hours),
            ("minute", f"substr({clock}, 2, 2)"),
            ("second", f"substr({clock}, 5)"),
        )
    )
    is_early, is_late = (f"{sql.position(rest, half)} > 0" for half in ("am", "pm"))
    of_half = case([(f"{hour} < 12", hour), (f"{hour} = 12", "0e0")])
    of_day = case([(is_early, of_half), (is_late, f"{of_half} + 12")], hour)
    seconds = f"{of_day} * 3600 + {minute} * 60 + {second}"
    return start, rest, steps.add("time", seconds, f"{minute} < 60 AND {second} < 60"), is_clock


def _zone_seconds(steps: TextSteps, zone: str) -> str:
    sql = steps.sql
    digits = steps.add(
        "offset", sql.replaced(zone, {":": ""}), sql.is_among(sql.shape(zone), _ZONES)
    )
    hours, minutes = (steps.number(f"substr({digits}, {start}, 2)") for start in (2, 4))
    sign = case([(sql.like(digits, "-%"), "-60")], "60")
    return case([(f"{minutes} < 60", f"{sign} * ({hours} * 60 + {minutes})")])
