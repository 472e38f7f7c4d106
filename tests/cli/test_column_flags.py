"""--ordered, --calendar, --cyclic and --century give the model that Python's arguments give."""

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer.cli import main

FLAGS = "--ordered grade=C,B,A --calendar born=weekday,month --cyclic start=24:00 --century 1925"
TOML = """
ordered = {grade = ["C", "B", "A"]}
calendar = {born = ["weekday", "month"]}
cyclic = {start = "24:00"}
century = 1925
"""


@pytest.mark.parametrize("given", [FLAGS, "--config c.toml"], ids=["flags", "toml"])
def test_what_columns_are(empty_folder, given):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "grade": rng.choice(["A", "B", "C"], 120),
            "born": pd.date_range("1939-03-16", periods=120, freq="100D").strftime("%d-%b-%y"),
            "start": [f"{hour}:30" for hour in rng.integers(0, 24, 120)],
        }
    )
    y = (X["grade"] == "A") + rng.normal(size=120).round(2)
    X.assign(y=y).to_csv("rows.csv", index=False)
    (empty_folder / "c.toml").write_text(TOML)
    assert main(f"fit rows.csv --target y --pairs 0 --no-bands --out m.glass {given}".split()) == 0
    expected = gf.GAMformerRegressor(
        ordered={"grade": ["C", "B", "A"]},
        calendar={"born": ["weekday", "month"]},
        cyclic={"start": "24:00"},
        century=1925,
        pairs=0,
        bands=False,
    ).fit(X, y)
    model = gf.load("m.glass")
    assert model.schema_.features == expected.schema_.features
    assert model.effect("born").index[0].year == 1939
    np.testing.assert_allclose(model.predict(X), expected.predict(X), atol=1e-6)
