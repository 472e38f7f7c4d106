"""What a file cannot say of itself, and what its target's cells mean."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose

import glassformer

FIT = "fit data --out m.glass --no-verbose --method gamformer --target"


def levels(name):
    schema = glassformer.load("m.glass").schema_
    return schema.features[schema.position(name)].levels


@pytest.fixture
def russian(homes):
    homes = homes.replace({"Bern": "Москва", "Oslo": "Тверь"})
    header, *lines = homes.to_csv(index=False).splitlines(keepends=True)
    Path("data").write_bytes("".join([header, "1,2,3\n", "4,5,6\n", *lines]).encode("cp1251"))
    return homes


def test_a_file_that_is_not_unicode_is_shown_as_it_is_read(run, russian):
    notes = run(f"{FIT} price").err
    assert "read as Windows-1252" in notes and "Ìîñêâà" in notes and "--encoding" in notes


def test_the_encoding_and_rows_to_skip_as_keys_and_as_flags(run, russian):
    Path("fit.toml").write_text('encoding = "windows-1251"\nskip-rows = [2, 3]\n')
    run(f"{FIT} price --config fit.toml")
    assert levels("city") == ("Москва", "Тверь")
    found = run("predict m.glass data --encoding cp1251 --skip-rows 2-3").frame
    assert_allclose(found["prediction"], glassformer.load("m.glass").predict(russian))


@pytest.mark.parametrize(
    ("words", "classes"),
    [
        (["0", "1", "."], [0, 1]),
        (["0", "1", "-"], [0, 1]),
        (["bad", "good", "."], ["bad", "good"]),
    ],
)
def test_a_mark_in_the_target_is_missing(run, homes, words, classes):
    homes.assign(y=words * 40).to_csv("data", index=False)
    assert "Dropped 40 rows" in run(f"{FIT} y").err
    assert glassformer.load("m.glass").classes_.tolist() == classes
    homes.assign(y=[words[0], words[2]] * 60).to_csv("data", index=False)
    assert "Dropped 60 rows" in run("evaluate m.glass data").err


def test_a_minus_beside_a_plus_is_a_class(run, homes):
    homes.assign(y=["+", "-"] * 60).to_csv("data", index=False)
    run(f"{FIT} y")
    assert glassformer.load("m.glass").classes_.tolist() == ["+", "-"]
    assert "Dropped" not in run("evaluate m.glass data").err


def test_classes_that_differ_in_case_are_one_to_every_flag(run, homes):
    homes.assign(y=["No", "Yes", "Yes", "yes"] * 30).to_csv("data", index=False)
    assert "kept apart" not in run(f"{FIT} y --ordinal no,YES").err
    assert len(glassformer.load("m.glass").classes_) == 2
    run(f"{FIT} y")
    assert glassformer.load("m.glass").classes_.tolist() == ["No", "Yes"]
    run("evaluate m.glass data --fairness city --toward yes")


def test_an_event_in_any_case_and_a_mark_for_none(run, homes):
    frame = homes.assign(status=["Alive", "Dead", "dead", "."] * 30)
    frame.to_csv("data", index=False)
    assert "Dropped 30 rows" in run(f"{FIT} price --event status=Dead").err
    found = glassformer.load("m.glass").predict(homes)
    frame[frame["status"] != "."].replace("dead", "Dead").to_csv("data", index=False)
    run(f"{FIT} price --event status=Dead")
    assert_allclose(found, glassformer.load("m.glass").predict(homes))


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_labelled_values_are_read_in_new_rows_as_they_were_at_fit(run, homes, write):
    coded = homes.assign(city=np.where(homes["city"] == "Oslo", 2, 1), rooms=np.arange(120) % 6)
    labels = {"city": {1: "Bern", 2: "Oslo"}, "rooms": {5: "five or more"}}
    write(coded, "data", variable_value_labels=labels)
    run(f"{FIT} price")
    assert (levels("city"), levels("rooms")) == (("Bern", "Oslo"), ())
    # By these rows alone, `rooms` would be levels and `city` numbers.
    new = pd.DataFrame({"size": 80.0, "city": [2, 7, 8], "rooms": 5})
    write(new, "data", variable_value_labels=labels)
    with pytest.warns(glassformer.InputWarning):
        expected = glassformer.load("m.glass").predict(new.assign(city=["Oslo", "7", "8"]))
    assert_allclose(run("predict m.glass data").frame["prediction"], expected)
