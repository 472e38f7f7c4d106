"""Random columns: how each is written at fit, and the cells that it may hold later."""

import unicodedata
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tests.export.table_cases import WORDS

N_ROWS = 48
MARKERS = ["", " ", "NA", "n/a", "NULL", "nan", "?", "#N/A", "-", None]
PADDINGS = ["{} ", " {}", "\t{}", "{}\u00a0", "\u3000{}\u3000", "  {}  "]
WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
SWAPPED_MARKS = str.maketrans(",.", ".,")

NUMBER_SPELLINGS = [
    "{:.2f}".format,
    "{:.3e}".format,
    "{:,.2f}".format,
    "${:,.0f}".format,
    "{:.1f}%".format,
    "{:,.2f} EUR".format,
    lambda x: f"{x:,.2f} €".translate(SWAPPED_MARKS),
    lambda x: f"{x:.1f}".translate(SWAPPED_MARKS),
    lambda x: f"{x:,.2f}".replace(",", "\u202f"),
    lambda x: f"(£{-x:,.2f})" if x < 0 else f"£{x:,.2f}",
]
AWKWARD_NUMBERS = [
    *("1,234", "1.234", "1,23,456.5", "1'234.5", "12 %", "-$5", "$-5", "5-", "−7", "+.5", "5."),
    *(
        "<1",
        "> 20",
        "<=0.5",
        "≥3",
        "<0",
        "３１９７．０２",
        "inf",
        "-Infinity",
        "1e999",
        "1e-999",
        "007",
    ),
    *("1,2,3", "1_0", "0x1F", "1e", "1-2", "12 years", "yes", "FALSE", "(1)", "1d", "5%%", "US$ 4"),
]
DATE_FORMATS = [
    *("%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S+00", "%Y/%m/%d"),
    *("%Y-%m-%dT%H:%M:%S+0200", "%Y-%m-%d %H:%M-03:30", "%d/%m/%Y", "%m/%d/%Y %I:%M %p"),
    *("%d.%m.%Y %H:%M", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%m/%d/%y", "%Y-%m-%d %H:%M:%S.%f"),
]
NO_DATES = ["0000-00-00", "pending"]
AWKWARD_DATES = [
    *("9999-12-31", "0001-01-01", "2020-02-29 24:00", "2020-01-01 25:61", "1900-02-29", "43831"),
    *("2020-3-4 5:06 PM", "2020-03-04 12:00 am", "2020-03-04 13:00 PM", "03/04/2020", "Jul-17"),
    *("30Jul2017:00:00:00", "20200304", "20200304T050607", "Tue, 3 Mar 2020", "3rd March 2020"),
    *(
        "2020-03",
        "Sept 2020",
        "2020-03-04 05:06 UTC+01",
        "２０２０-０３-０４",
        "13/13/13",
        "infinity",
    ),
]
AWKWARD_DURATIONS = [
    *("27:00", "3:00 PM", "-1:30", "-1 days +23:00:00", "1 day", "400 days, 1:02:03", "1:60"),
    *("90", "PT1H", "1:02:03,5", "1 days 00:00:00.000001", "99999999999:00", "2 weeks"),
]
LEVELS = [
    *WORDS,
    *("a", "A", "é", "É", "São Paulo", "two gaps", "straße", "İ", "青", "None", "-", "NA", "it’s"),
    *("yes", "no", "250.1", "250.10", "(5, 10]", "ｆｕｌｌ", "${x}", "Σίσυφος", "2020-01-01"),
]


@dataclass(frozen=True)
class Column:
    """Every engine must score `usual` as `predict` does. On an `awkward` cell it may stop.

    `arguments` has the estimator's arguments, each with its value for this column.
    """

    fitted: pd.Series
    usual: pd.Series
    awkward: list[str] = field(default_factory=list)
    arguments: dict = field(default_factory=dict)


def pick(rng, options):
    return options[rng.integers(len(options))]


def draw_column(rng):
    kinds = [_numbers, _numbers, _number_text, _number_text, _dates, _date_text, _date_text]
    kinds += [_durations, _duration_text, _words, _words, _names, _codes, _empty]
    return pick(rng, kinds)(rng)


def _with_gaps(rng, cells):
    cells = pd.Series(cells)
    return cells.mask(rng.random(len(cells)) < pick(rng, [0, 0.15]))


def _numbers(rng):
    scale = pick(rng, [1, 1, 100, 1e-9, 1e12])
    values = (rng.normal(size=2 * N_ROWS) * 3).round(pick(rng, [0, 2, 12])) * scale
    codes, edges = [-99.9, 999.0], [-2.5 * scale, 0.35 * scale, 0.7 * scale]
    arguments = pick(rng, [{}, {"special": codes}, {"knots": edges}, {"cyclic": 7.5 * scale}])
    if "special" in arguments:
        values[:6] = codes * 3
    ends = [np.nan, np.inf, -np.inf, 1e30, -0.0] if "cyclic" not in arguments else [np.nan]
    later = pd.Series([*values[N_ROWS - 8 : N_ROWS + 8], *codes, *edges, *ends])
    fitted, usual = (
        cells.astype(pick(rng, ["float64", "float64", "float32"]))
        for cells in (_with_gaps(rng, values[:N_ROWS]), later)
    )
    return Column(fitted, usual, arguments=arguments)


def _as_text(rng, cells, strays, awkward, arguments=None):
    """Half of these columns hold a stray word at fit."""
    fitted, later = list(cells[:N_ROWS]), list(cells[N_ROWS - 4 :])
    later += [pick(rng, PADDINGS).format(cell) for cell in later[:3]]
    if rng.random() < 0.5:
        fitted[-1], later = "unknown", [*later, *strays]
    usual = pd.Series([*later, *(pick(rng, MARKERS) for _ in range(3))], dtype=object)
    return Column(pd.Series(fitted, dtype=object), usual, [*awkward, *strays], arguments or {})


def _number_text(rng):
    values = rng.normal(size=N_ROWS + 8) * pick(rng, [30, 3000, 1e6])
    cells = list(map(pick(rng, NUMBER_SPELLINGS), values))
    return _as_text(rng, cells, ["unknown", "ask me"], AWKWARD_NUMBERS)


def _moments(rng, count):
    start, seconds = pick(rng, [("1969-06-01", 4e7), ("2019-12-20", 1e7), ("1975-01-01", 1.5e9)])
    offsets = pd.to_timedelta(rng.integers(0, int(seconds) * 10**6, count), "us")
    return pd.Series(pd.Timestamp(start) + offsets).dt.floor(pick(rng, ["D", "h", "s", "us"]))


def _dates(rng):
    moments = _moments(rng, N_ROWS + 8)
    usual = pd.concat([moments[N_ROWS - 8 :], pd.Series(pd.to_datetime(["1930", "2200", None]))])
    arguments = pick(rng, [{}, {"calendar": ["weekday", "month", "hour"]}])
    if not arguments and rng.random() < 0.5:
        usual = usual.dt.tz_localize("UTC").dt.tz_convert("America/Lima")
    return Column(_with_gaps(rng, moments[:N_ROWS]), usual, arguments=arguments)


def _date_text(rng):
    written_as = pick(rng, DATE_FORMATS)
    moments = _moments(rng, N_ROWS + 8)
    has_offset = "+0200" in written_as or "-03:30" in written_as
    arguments = {} if has_offset else pick(rng, [{}, {"calendar": ["weekday", "month"]}])
    cells = moments.dt.strftime(written_as).tolist()
    return _as_text(rng, cells, NO_DATES, AWKWARD_DATES, arguments)


def _spans(rng):
    longest = pick(rng, [10**5, 10**8, 10**9])
    return pd.Series(pd.to_timedelta(rng.integers(-longest // 5, longest, N_ROWS + 8), "s"))


def _durations(rng):
    spans = _spans(rng)
    usual = pd.concat([spans[N_ROWS - 8 :], pd.Series(pd.to_timedelta([365, 360, None], "D"))])
    return Column(_with_gaps(rng, spans[:N_ROWS]), usual)


def _duration_text(rng):
    spell = pick(rng, [str, lambda x: str(x.to_pytimedelta()), lambda x: str(x)[-8:]])
    return _as_text(rng, list(map(spell, _spans(rng))), ["unknown"], AWKWARD_DURATIONS)


def _words(rng):
    levels = [str(x) for x in rng.choice(LEVELS, pick(rng, [3, 6, 16]), replace=False)]
    changes = [str.upper, str.lower, str.title, lambda x: unicodedata.normalize("NFD", x)]
    changes += [padding.format for padding in PADDINGS]
    respelled = [pick(rng, changes)(pick(rng, levels)) for _ in range(8)]
    others = [pick(rng, cells) for cells in (LEVELS, MARKERS) for _ in range(3)]
    odd = [str.swapcase, lambda x: x.translate(WIDE), lambda x: f" {x.replace(' ', '   ')}\u2003"]
    return Column(
        _with_gaps(rng, np.resize(levels, N_ROWS).astype(object)),
        pd.Series([*levels[:6], *respelled, *others], dtype=object),
        [change(level) for change in odd for level in levels],
        {"categorical": True},
    )


def _names(rng):
    """Most are too rare to be named, unless the column is declared."""
    names = [f"name {k}" for k in range(12)]
    cells = [*names, *np.resize(["Ann", "Bo", "ann", "Ann"], N_ROWS - len(names))]
    usual = [*names[:3], "Ann", "ANN", " bo", "new", "(other)", "(OTHER)", "NA"]
    return Column(_with_gaps(rng, np.array(cells, object)), pd.Series(usual, dtype=object))


def _codes(rng):
    levels, others = pick(
        rng,
        [
            ([True, False], [[1, 0], [1.0, 0.0, np.nan]]),
            ([1, 2, 30, -4], [[1.0, 30.0, 2.5, np.nan], ["1", "02", "30.0", "x", "NA"]]),
            ([0.1, 0.2, 7.0], [np.float32([0.1, 0.2, 7, 0.3]), ["0.10", "0,2", "7"]]),
            (["01234", "00007", "98101"], [["01234", "1234", "7", "98101.0"], [1234, 7, 8]]),
            ([2**60, 2**60 + 1, 5], [[2**60 + 1, 2**60 + 2]]),
        ],
    )
    arguments = pick(rng, [{"categorical": True}, {"ordered": levels}])
    usual = pd.Series(pick(rng, [levels, *others]))
    return Column(pd.Series(np.resize(levels, N_ROWS)), usual, arguments=arguments)


def _empty(rng):
    return Column(
        pd.Series(np.full(N_ROWS, np.nan)), pd.Series(pick(rng, [[1.5, np.nan], ["word", None]]))
    )
