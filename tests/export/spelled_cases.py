"""Models of one column, each with new rows in spellings that an export could misread."""

import unicodedata
import warnings
from functools import cache

import numpy as np
import pandas as pd

from glassformer import InputWarning
from tests.export.table_cases import small

_AMOUNTS = np.arange(60) * 137.5
_MOMENTS = pd.Series(pd.date_range("2020-03-01", periods=60, freq="7h"))
_SPANS = pd.Series(pd.to_timedelta(np.arange(60) * 1000, "h"))


def _with_a_stray_word(cells, *later):
    return [*cells, "unknown"], [*cells[::7], "unknown", *later], {}


def _levels(levels, *later):
    return levels * 8, [*levels, *later], {"categorical": ["x"]}


def _float32(values, arguments):
    return np.resize(values, 60), np.float32(values), arguments


_CASES = {
    "money": lambda: _with_a_stray_word([f"${x:,.0f}" for x in _AMOUNTS], "($5)", "３１９７．０２"),
    "per cent": lambda: _with_a_stray_word([f"{k}%" for k in range(60)], "12.5 %"),
    "limits": lambda: _with_a_stray_word([*map(str, range(60)), "<1", ">20"], "<1", ">20", "≤0.5"),
    "decimal comma": lambda: (
        [f"{x}".replace(".", ",") for x in _AMOUNTS],
        ["1.234", "5,5", "7"],
        {},
    ),
    "day first": lambda: _with_a_stray_word(
        _MOMENTS.dt.strftime("%d/%m/%Y").tolist(), "0000-00-00", "00/00/0000", "0"
    ),
    "no such day": lambda: _with_a_stray_word(
        _MOMENTS.astype(str).tolist(), "0000-00-00", "0000-00-00 00:00:00", "soon"
    ),
    "offsets and halves": lambda: (
        _MOMENTS,
        [f"2020-03-04 {x}" for x in ("05:06:00+00", "05:06:00+0200", "5:06 PM", "12:06 am")],
        {},
    ),
    "other dates": lambda: (_MOMENTS, ["05Mar2020:06:00:00", "43900.25", "Mar-20", "9-Mar-20"], {}),
    "years": lambda: (_SPANS, pd.to_timedelta([359, 360, 365, 730, 2000], "D"), {}),
    "duration text": lambda: _with_a_stray_word(
        list(map(str, _SPANS)), "400 days, 1:02:03", "soon"
    ),
    "letter case": lambda: _levels(["a", "A", "b", "e", "é"], "B", " A", "a ", "c"),
    "accents": lambda: _levels(
        ["Zürich", "São Paulo", "東京"],
        *(unicodedata.normalize("NFD", x) for x in ("Zürich", "SÃO PAULO")),
        *("\u3000東京\u3000", "Zürich\u00a0", "\tZürich", "Zurich", "São  Paulo"),
    ),
    "inner spaces": lambda: _levels(["a b", "a  b", "c  d"], " a  b ", " a b", "a   b", "c d"),
    "codes": lambda: _levels(["250.1", "250.10", "007", "12"], "7", "12.0", "12E4567"),
    "float32 code": lambda: _float32([-99.9, -99.8, 1, 2, 3], {"special": {"x": [-99.9]}}),
    "float32 edge": lambda: _float32(
        [0.1, 0.3, 0.35, 0.6, 0.7], {"shape": "steps", "knots": {"x": [0.35, 0.7]}}
    ),
    "float32 levels": lambda: _float32([0.1, 0.2, 0.3], {"categorical": ["x"]}),
}
SPELLED = tuple(_CASES)


@cache
def spelled_case(name):
    fitted, later, arguments = _CASES[name]()
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return small(pd.DataFrame({"x": fitted}), **arguments), pd.DataFrame({"x": later})


def joined_case(names):
    """Several of them as the columns of one model."""
    fitted, later, arguments = {}, {}, {}
    for name in names:
        cells, new_cells, own = _CASES[name]()
        fitted[name], later[name] = _repeated(cells, 64), _repeated(new_cells, 16)
        for key, value in own.items():
            if key == "categorical":
                arguments[key] = [*arguments.get(key, []), name]
            else:
                arguments[key] = {name: value["x"]} if isinstance(value, dict) else value
    return small(pd.DataFrame(fitted), **arguments), pd.DataFrame(later)


def _repeated(cells, count):
    return pd.Series(cells).iloc[np.arange(count) % len(cells)].reset_index(drop=True)
