"""Stata, SPSS and SAS data sets."""

import datetime
import gzip
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from glassformer.common.errors import InputError
from glassformer.files.opening import open_chunks, read_frame

ROWS = pd.DataFrame(
    {
        "arm": [1.0, 2, 2, np.nan, 1, 3],
        "age": [30.0, 41, 52, 63, 89, 99],
        "city": ["Köln", "Oslo", "", "Oslo", "Köln", "Oslo"],
        "seen": [datetime.date(2020, 3, day) for day in range(1, 7)],
    }
)
ARMS = {1: "placebo", 2: "drug"}
LABELS = {"arm": ARMS, "age": {89: "89 or older", 99: "Refused"}}


@pytest.fixture
def saved(tmp_path):
    def saved(kind, **options):
        getattr(pyreadstat, f"write_{kind}")(ROWS, tmp_path / "saved", **options)
        return (tmp_path / "saved").read_bytes()

    return saved


@pytest.mark.parametrize(
    ("kind", "options"),
    [("dta", {}), ("dta", {"version": 12}), ("sav", {}), ("sav", {"compress": True})],
)
def test_values_are_read_by_their_labels(table, saved, kind, options):
    found = table(saved(kind, variable_value_labels=LABELS, **options))
    assert found["arm"].fillna("").tolist() == ["placebo", "drug", "drug", "", "placebo", "3"]
    assert found["age"].fillna("").tolist() == ["30", "41", "52", "63", "89", ""]
    assert found["seen"][1] == "2020-03-02"


@pytest.mark.parametrize("kind", ["dta", "sav", "sas7bdat", "xport"])
def test_each_format_is_known_by_its_bytes(table, saved, tmp_path, kind):
    found = table(gzip.compress(saved(kind)))
    assert found.loc[0].tolist() == ["1", "30", "Köln", "2020-03-01"]
    with open_chunks(tmp_path / "saved") as chunks:
        assert chunks.first.shape == ROWS.shape
    with pytest.raises(InputError, match="damaged Stata, SPSS or SAS file"):
        table(saved(kind)[:200])


def test_a_labelled_missing_value_of_stata(table, tmp_path):
    options = {"missing_user_values": {"arm": ["a"]}}
    options["variable_value_labels"] = {"arm": ARMS | {"a": "lost"}}
    pyreadstat.write_dta(pd.DataFrame({"arm": [1, "a", 2]}), tmp_path / "saved", **options)
    found = table((tmp_path / "saved").read_bytes())
    assert found["arm"].fillna("").tolist() == ["placebo", "", "drug"]


def test_spss_gives_an_order_and_its_own_missing_values(saved, tmp_path):
    measures, missing = {"arm": "ordinal"}, {"age": [30]}
    saved("sav", variable_value_labels=LABELS, variable_measure=measures, missing_ranges=missing)
    with pytest.warns(UserWarning, match="'age' is missing in 1 row.*'Refused'"):
        frame = read_frame(tmp_path / "saved")
    assert frame.column("arm").order == ("placebo", "drug", "3")
    assert np.isnan(frame.column("age")[0])


def test_sas_labels_come_from_the_catalog_beside_the_file(table, saved, tmp_path, monkeypatch):
    """pyreadstat cannot write a catalog."""
    catalog = SimpleNamespace(value_labels={"ARMF": ARMS})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, catalog))
    content = saved("sas7bdat", variable_format={"arm": "ARMF"})
    assert table(content)["arm"][0] == "1"
    (tmp_path / "formats.sas7bcat").touch()
    assert table(content)["arm"][0] == "placebo"
