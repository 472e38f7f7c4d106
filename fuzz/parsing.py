"""Fuzz the reading of files and frames: python fuzz/parsing.py --minutes 10"""

import contextlib
import datetime
import decimal
import gzip
import io
import json
import random
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
from runner import mutate_bytes, run

from glassformer.common.errors import InputError
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.data.schema.schema import infer_schema
from glassformer.files.opening import read_frame
from glassformer.files.options import FileOptions
from glassformer.model_file.schema import restore_schema, schema_json

AWKWARD_TEXT = [
    *'",;|\t\r\n\0\x1a\ufeff\u00a0\ud800\\é５²٣İ😀-+.%$() ',
    *["", '""', "\r\n", "NA", "nan", "inf", "-inf", "1e999", "1e-999", "1e", "0x1F", "(1)", "1-"],
    *["1,234", "1.234", "1,2,3", "1_0", "007", "Total", "0000-00-00", "9999-12-31", "Feb-30"],
    *["0001-01-01T00:00+23:59", "31/02/2020", "13/13/13", "25:61", "99999999999:00", "1 day"],
    *["13:00 PM", "---", "Response", "North total", "9" * 400, "x" * 5000, "," * 300],
]
AWKWARD_OBJECTS = [
    *[None, np.nan, pd.NA, pd.NaT, True, np.True_, 0, -0.0, 1.234, 10**30, 10**400, np.inf, 1j],
    *[decimal.Decimal("1.5"), decimal.Decimal("NaN"), b"\xff", [1], (), {"a": 1}, np.arange(2)],
    *[datetime.date.min, datetime.datetime.max, datetime.time(1, 2), datetime.timedelta.max],
    *[np.datetime64("2020"), np.timedelta64(3, "M"), pd.Timestamp(0, tz="Asia/Tokyo")],
]
SPELLINGS = [
    lambda k: str(k),
    lambda k: f"{k * 37.25:,.2f}",
    lambda k: f"{k / 8}".replace(".", ","),
    lambda k: f"${k}",
    lambda k: f"{k}%",
    lambda k: f"{k:05}",
    lambda k: "abc"[k % 3],
    lambda k: str(k % 2 == 0),
    lambda k: f"2020-{k % 12 + 1:02}-{k % 28 + 1:02}",
    lambda k: f"{k % 28 + 1}/{k % 12 + 1}/{k % 100:02} {k % 24}:30",
    lambda k: f"{k % 28 + 1} Mar 2021",
    lambda k: f"{k % 30}:15:00",
]
DATE_FORMATS = [None] * 20 + ["%d/%m/%y %H:%M", "%Y%j", "%Y %Y", "%y%", "%Y%Q", "%Y%z", "(%Y"]


def random_rows(rng: random.Random, awkward: list[object]) -> list[list[object]]:
    spellings = rng.choices(SPELLINGS, k=rng.randint(1, 6))
    noise = rng.choice([0, 0.01, 0.1, 0.9])

    def cell(text: str) -> object:
        if rng.random() >= noise:
            return text
        odd, at = rng.choice(awkward), rng.randint(0, len(text))
        return text[:at] + odd + text[at:] if isinstance(odd, str) and rng.random() < 0.5 else odd

    n_rows = rng.choice([1, 3, 15, 40, 130])
    return [[cell(spell(rng.randrange(200))) for spell in spellings] for _ in range(n_rows)]


def random_file(rng: random.Random, folder: Path) -> bytes:
    rows = random_rows(rng, AWKWARD_TEXT)
    frame = pd.DataFrame(rows, dtype=object).add_prefix("c")
    frame = frame.map(lambda text: text.encode(errors="replace").decode())
    form = rng.choice(["csv"] * 6 + ["gzip", "parquet", "xlsx", "dta", "sav"])
    if form in ("csv", "gzip"):
        text = frame.to_csv(sep=rng.choice(",;\t|"), index=False, header=rng.random() < 0.9)
        data = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), "replace")
        return gzip.compress(data, mtime=0) if form == "gzip" else data
    file = io.BytesIO()
    frame["number"] = np.arange(len(frame)) / 4
    if form in ("dta", "sav"):
        frame = frame.map(lambda cell: cell[:50] if isinstance(cell, str) else cell)
        write = getattr(pyreadstat, f"write_{form}")
        write(frame, folder / "written", variable_value_labels={"number": {0: "no", 1: "Refused"}})
        return (folder / "written").read_bytes()
    if form == "parquet":
        frame.to_parquet(file, compression=None)
    else:
        frame.to_excel(file, index=False, engine="xlsxwriter")
    return file.getvalue()


def table_from_file(rng: random.Random, folder: Path) -> Frame:
    data = random_file(rng, folder)
    if rng.random() < 0.6:
        data = mutate_bytes(data, rng, [text.encode(errors="replace") for text in AWKWARD_TEXT])
    (folder / "table").write_bytes(data)
    options = FileOptions(
        na=tuple(rng.sample(["-200", "0", "a", "", "1e999", "\udcff"], rng.choice([0, 0, 1, 2]))),
        no_header=rng.random() < 0.1,
        decimal=rng.choice([None, None, ".", ","]),
        date_format=rng.choice(DATE_FORMATS),
        encoding=rng.choice([None] * 12 + ["gbk", "utf-16", "cp1251"]),
        skip_rows=rng.choice([()] * 8 + [(range(1, 2),), (range(2, 4), range(9, 10**6))]),
        expected=rng.choice([(), ("c0",), ("c0", "c1", "c2"), (0, 1)]),
    )
    return read_frame(folder / "table", options)


def table_from_objects(rng: random.Random, folder: Path) -> Frame:
    awkward = rng.choice([AWKWARD_TEXT + AWKWARD_OBJECTS, rng.sample(AWKWARD_OBJECTS, 2)])
    return as_frame(random_rows(rng, awkward))


def case(rng: random.Random, folder: Path) -> None:
    """What is accepted must read the same again, and its schema must survive saving."""
    make = rng.choice([table_from_file, table_from_file, table_from_objects])
    table = make(rng, folder)
    categorical = [name for name in table.names if rng.random() < 0.1]
    schema, values = infer_schema(table, categorical=categorical)
    saved = restore_schema(json.loads(json.dumps(schema_json(schema), allow_nan=False)))
    assert saved == schema
    try:
        again = saved.apply(table)
    except ValueError as error:
        raise AssertionError(f"refused the rows that it was inferred from: {error}") from error
    for feature, column, read in zip(schema.features, values.T, again.T, strict=True):
        # A level that is too rare to be named is a new one when it comes again.
        known = read >= 0 if feature.rare_share else slice(None)
        np.testing.assert_array_equal(read[known], column[known])
        feature.display(column)
    other = make(rng, folder)
    for feature in schema.features:
        with contextlib.suppress(InputError):
            feature.read(rng.choice(other.columns), other.notation)


if __name__ == "__main__":
    sys.exit(run(case))
